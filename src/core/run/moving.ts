// When `rerun --failed` moves a run to another deploy, and which results it cannot keep.
import { wiringsOf } from '../../protocol/wiring.js';
import type { Plan } from '../../protocol/plan.js';
import type { LiveRun } from './live-run.js';
import { givesOutput } from './needs.js';
import type { Node } from './node.js';
import { producersOf } from './origins.js';
import type { Parts } from './reopening.js';
import { hasEnded } from './state.js';

export interface UnfitTask {
  task: string;
  cause: 'removed' | 'rewired';
}

/** Those of `specs`, in a run on `old`, that the code of `plan` would hand back. */
export function unfitTasks(old: Plan, plan: Plan, specs = old.tasks): UnfitTask[] {
  const [was, is] = [wiringsOf(old), wiringsOf(plan)];
  return specs
    .filter((spec) => givesOutput({ spec }) && was.get(spec.id) !== is.get(spec.id))
    .map(({ id }) => ({ task: id, cause: is.has(id) ? 'rewired' : 'removed' }));
}

/** Whether an open run has yet to reach a task that the code of `plan` would hand back. */
export function isBoundToStick({ pass, nodes }: LiveRun, plan: Plan): boolean {
  // It keeps the workers of its own build.
  if (pass.outcome || (pass.plan.build !== undefined && pass.plan.build !== plan.build)) return false;
  const open = nodes.flatMap(({ spec, record }) => (hasEnded(record.state) ? [] : spec));
  return unfitTasks(pass.plan, plan, open).length > 0;
}

/** Called as the run leaves its Plan for `plan`. */
export function noteRewiring({ pass }: LiveRun, { spec, record }: Node, plan: Plan): void {
  if (!record.tried && !record.items) return;
  const ranAs = record.ranAs ?? wiringsOf(pass.plan).get(spec.id);
  record.ranAs = ranAs === wiringsOf(plan).get(spec.id) ? undefined : ranAs;
}

/** The tasks whose outputs a worker has refused. */
export const refusedProducers = (run: LiveRun): Node[] =>
  run.nodes.flatMap(({ record }) => record.refusal?.redo ?? []).flatMap((id) => run.byId.get(id) ?? []);

/** The tasks that ran under another wiring, and whose outputs would reach one that is still to run. */
export function rewiredProducers(run: LiveRun, reopened: Parts): Node[] {
  const read = new Set<Node>();
  for (const node of run.nodes.toReversed()) {
    if (!read.has(node) && !reopened.has(node) && hasEnded(node.record.state)) continue;
    // Its list would mix items of both wirings.
    if (node.record.items) read.add(node);
    for (const producer of producersOf(run, node)) read.add(producer);
    for (const { task } of node.spec.when ?? []) read.add(run.nodes[task]!);
  }
  return [...read].filter(({ record }) => record.ranAs !== undefined && !record.decision);
}
