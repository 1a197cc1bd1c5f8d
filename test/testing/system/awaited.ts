// What the manual says that a wait needs, judged from a world's history.
import type { PlanTask } from '../../../src/protocol/plan.js';
import { type History, isMark, type PastRun, stopsRun } from './history.js';

type Span = { start: number; end: number };

export function covers(spans: Span[], { start, end }: Span): boolean {
  const reach = spans
    .toSorted((a, b) => a.start - b.start)
    .reduce((reached, span) => (span.start <= reached ? Math.max(reached, span.end) : reached), start);
  return reach >= end;
}

export const previousOf = (history: History, run: PastRun): PastRun | undefined =>
  history.runsOf(run.dagId).find(({ interval }) => interval.end === run.interval.start);

/** Its latest pass closed by itself, the task or else the run succeeded, and nobody has overruled that. */
function standsAsSuccess(history: History, run: PastRun, taskId?: string): boolean {
  const last = run.passes.at(-1);
  if (last.terminated !== false || history.about(run, (request) => stopsRun(request) || isMark(request)).length > 0) {
    return false;
  }
  if (taskId === undefined) return last.outcome === 'success';
  return history.always(run.dagId, taskId) && run.endings.findLast((one) => one.taskId === taskId)?.state === 'success';
}

/** Whether the wait is over beyond doubt, so that the task must go on with no help from anyone. */
export function mustEnd(history: History, run: PastRun, task: PlanTask, kind: 'past' | 'cover'): boolean {
  if (kind === 'past') {
    const previous = previousOf(history, run);
    if (previous) return standsAsSuccess(history, previous, task.id);
    return run.date === history.plansOf(run.dagId)[0].start;
  }
  const awaited = history
    .runsOf(task.waitFor.dag)
    .filter((other) => standsAsSuccess(history, other, task.waitFor.task));
  return covers(
    awaited.map(({ interval }) => interval),
    run.interval,
  );
}
