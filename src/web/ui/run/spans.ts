import type { AttemptReport, TaskReport, TaskState } from '../../../protocol/report.js';

export interface Span {
  /** Waiting is all time outside user code: for a worker, a pool, a retry delay or a person. */
  phase: 'waiting' | 'running';
  from: number;
  to: number;
  attempt: number;
  state: TaskState;
  /** What cut it short, if its attempt then started again. */
  interrupted?: 'lost' | 'postponed';
}

/** A task's attempts as stretches of time. Those that ended before `since` belong to an earlier pass. */
export function spansOf(task: TaskReport, { since, now, waits }: { since: number; now: number; waits: boolean }) {
  const spans: Span[] = [];
  for (const { attempt, state, queuedAt, startedAt, endedAt, interruptions = [] } of attemptsOf(task)) {
    const to = endedAt ? Date.parse(endedAt) : now;
    if (to < since) continue;
    // A retry has been waiting since the attempt before it ended.
    const queued = Math.min(...[queuedAt, ...interruptions.map((one) => one.startedAt)].map(Date.parse));
    let ready = Math.max(since, (attempt > 1 ? spans.at(-1)?.to : undefined) ?? queued);
    for (const one of waits ? [] : interruptions) {
      const [from, until] = [Math.max(ready, Date.parse(one.startedAt)), Date.parse(one.endedAt)];
      if (until < from) continue;
      if (from > ready) spans.push({ phase: 'waiting', from: ready, to: from, attempt, state });
      spans.push({ phase: 'running', from, to: until, attempt, state: 'up_for_retry', interrupted: one.cause });
      ready = until;
    }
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

export const timeIn = (spans: Span[], phase: Span['phase']): number | undefined => {
  const some = spans.filter((span) => span.phase === phase);
  return some.length > 0 ? some.reduce((sum, { from, to }) => sum + to - from, 0) : undefined;
};
