import { instanceAt, positionsOf, type LiveRun } from './live-run.js';
import { describeMisfit, isOutOfGrace, noteRefusal } from './misfits.js';
import { failure, finish } from './transitions.js';
import type { Instance } from './state.js';

/** The keeper says so at each look, about once a minute. The tasks that wait for that build fail if it goes on. */
export function missBuild(run: LiveRun, build: string): void {
  const { jobs, plan } = run.pass;
  const awaitsIt = ({ state, job }: Instance) =>
    state === 'running' ? jobs[job!]?.build === build : state === 'queued' && plan.build === build;
  for (const node of run.nodes) {
    const waiting = [...positionsOf(node)].filter((item) => awaitsIt(instanceAt(node, item)));
    if (waiting.length === 0) continue;
    noteRefusal(run, node, { cause: 'missing_build', build });
    const refusal = node.record.refusal!;
    if (!isOutOfGrace(refusal)) continue;
    refusal.failed = true;
    for (const item of waiting) {
      const instance = instanceAt(node, item);
      if (!instance.losses && !instance.version) instance.tried = instance.startedAt = undefined;
      finish(run, node, item, failure('ReleaseError', describeMisfit(run, refusal.misfit)));
    }
  }
}
