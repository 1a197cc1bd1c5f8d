import type { AttemptReport, TaskReport, TaskState } from '../../../protocol/report.js';

export interface Span {
  /** Waiting is all time outside user code: for a worker, a pool, a retry delay or a person. */
  phase: 'waiting' | 'running';
  from: number;
  to: number;
  attempt: number;
  state: TaskState;
}

/** A task's attempts as stretches of time. Those that ended before `since` belong to an earlier pass. */
export function spansOf(task: TaskReport, { since, now, waits }: { since: number; now: number; waits: boolean }) {
  const spans: Span[] = [];
  for (const { attempt, state, queuedAt, startedAt, endedAt } of attemptsOf(task)) {
    const to = endedAt ? Date.parse(endedAt) : now;
    if (to < since) continue;
    // A retry has been waiting since the attempt before it ended.
    const ready = Math.max(since, (attempt > 1 ? spans.at(-1)?.to : undefined) ?? Date.parse(queuedAt));
    const started = startedAt && !waits ? Math.max(ready, Date.parse(startedAt)) : undefined;
    if ((started ?? to) > ready) spans.push({ phase: 'waiting', from: ready, to: started ?? to, attempt, state });
    if (started !== undefined)
      spans.push({ phase: 'running', from: started, to: Math.max(started, to), attempt, state });
  }
  const last = spans.at(-1);
  if (last && task.state === 'up_for_retry' && last.to < now) {
    spans.push({ phase: 'waiting', from: last.to, to: now, attempt: last.attempt + 1, state: task.state });
  }
  return spans;
}

/** A mapped task has no attempts of its own, and is drawn from its first item's start to its last one's end. */
function attemptsOf({ history, state, startedAt, endedAt }: TaskReport): Omit<AttemptReport, 'rerun'>[] {
  if (history?.length) return history;
  return startedAt ? [{ attempt: 1, state, queuedAt: startedAt, startedAt, endedAt }] : [];
}

/** The chain that set the run's length: the task that ended last, the parent that it waited for last, and so on. */
export function criticalPath(tasks: { id: string; parents: string[]; spans: Span[] }[]): Set<string> {
  const ran = new Map(tasks.filter(({ spans }) => spans.length > 0).map((task) => [task.id, task]));
  const end = (task: (typeof tasks)[number]) => task.spans.at(-1)!.to;
  const latest = (some: typeof tasks) => some.reduce((best, task) => (end(task) >= end(best) ? task : best));

  const path = new Set<string>();
  let candidates = [...ran.values()];
  while (candidates.length > 0) {
    const task = latest(candidates);
    path.add(task.id);
    // Under a rule such as `one_success`, a parent that ended after the task had begun did not hold it up.
    const began = (task.spans.find(({ phase }) => phase === 'running') ?? task.spans[0]!).from;
    candidates = task.parents.flatMap((id) => ran.get(id) ?? []).filter((parent) => end(parent) <= began);
  }
  return path;
}
