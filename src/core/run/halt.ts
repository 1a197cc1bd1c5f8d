// Ends a run before its tasks have: when it is cancelled, times out or is marked as failed.
import { formatDuration } from '../../timetable/duration.js';
import { abort } from './jobs.js';
import { instanceAt, type LiveRun, positionsOf } from './live-run.js';
import { hasEnded, type PassState, WHOLE } from './state.js';
import { clearPast, type Ending, finish } from './transitions.js';
import type { Node } from './node.js';

export function haltCause({ halt, plan, marked }: PassState): string {
  if (halt === 'timeout') return `the run timed out after ${formatDuration(plan.timeout ?? 0)}`;
  return halt === 'marked' ? `${marked?.decision.by} marked the run as failed` : 'the run was cancelled';
}

export const haltEnding = (run: LiveRun): Ending => ({ state: 'cancelled', reason: haltCause(run.pass) });

/** A teardown that only waits would keep the run open for ever. */
const outlasts = ({ spec }: Node): boolean => spec.teardown === true && spec.kind !== 'approval' && !spec.waitFor;

/** A task that is running ends only when its job has stopped, so that a teardown cannot overlap it. */
export function halt(run: LiveRun, cause: NonNullable<PassState['halt']>): void {
  if (run.pass.halt || run.pass.outcome) return;
  run.pass.halt = cause;
  const ending = haltEnding(run);
  // Only its worker knows which of these have run.
  const inLines = new Set(Object.values(run.pass.jobs).flatMap(({ line = [] }) => line));
  for (const node of run.nodes) {
    if (inLines.has(node.spec.id)) continue;
    if (outlasts(node)) {
      if (node.record.watch) clearPast(run, node);
      continue;
    }
    for (const item of positionsOf(node)) {
      const { state, job } = instanceAt(node, item);
      if (hasEnded(state) || (item === WHOLE && node.record.items)) continue;
      if (state === 'running') abort(run, run.pass.jobs[job!]!);
      else finish(run, node, item, ending);
    }
  }
}
