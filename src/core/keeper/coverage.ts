// Whether the ledger's successes are what a waiting run needs.
import type { Watch } from '../../protocol/run.js';
import type { Interval } from '../../timetable/types.js';
import { activeIn, singly } from './demand.js';
import { lastDateEntry, slice, dateEntryAt } from './entry.js';
import { seek } from './record.js';
import type { Entry, Ledger, TaskOutcome } from './state.js';
import { latestFinished, overlapping } from './timeline.js';

export interface Shortfall {
  /** The time that has no success yet, in order. Empty once the wait is over. */
  missing: Interval[];
  /** Ended runs from before the task was tracked, whose own records must be read. */
  unknown: Entry[];
}

export function shortfall(ledger: Ledger, awaits: Watch['awaits']): Shortfall {
  if (awaits.kind === 'past') return shortfallOfPast(ledger, awaits.logicalDate, awaits.task);
  const result: Shortfall = { missing: [], unknown: [] };
  const isMet = (entry: Entry): boolean => {
    const outcome = outcomeOf(ledger, entry, awaits.task);
    if (outcome === 'unknown') result.unknown.push(entry);
    return outcome === 'success';
  };

  const { start, end } = needed(ledger, awaits.interval);
  let covered = start;
  for (const { entry, time } of pieces(ledger, { start, end })) {
    if (!isMet(entry)) continue;
    if (time.start > covered) result.missing.push({ start: covered, end: time.start });
    covered = Math.max(covered, time.end);
  }
  if (covered < end) result.missing.push({ start: covered, end });
  return result;
}

/** The latest earlier run in which the task was not skipped must be a success, or be from before the task was. */
function shortfallOfPast(ledger: Ledger, logicalDate: number, task: string): Shortfall {
  for (let position = seek(ledger.intervals, logicalDate); position >= 0; position--) {
    const whole = ledger.intervals[position];
    const earlier = whole?.run && slice(ledger, whole, { from: whole.from, to: logicalDate });
    if (!earlier) continue;
    for (const entry of singly(ledger, earlier).sort((a, b) => b.from - a.from)) {
      const outcome = outcomeOf(ledger, entry, task);
      if (outcome === 'skipped') continue;
      if (outcome === 'success' || outcome === 'absent') return { missing: [], unknown: [] };
      const { from: start, to: end } = lastDateEntry(ledger, entry);
      return { missing: [{ start, end }], unknown: outcome === 'unknown' ? [entry] : [] };
    }
  }
  return { missing: [], unknown: [] };
}

/** An empty interval needs the latest interval that had finished by then, or with no such one, a run of that moment. */
function needed(ledger: Ledger, interval: Interval): Interval {
  if (interval.end > interval.start) return interval;
  const start = (ledger.dag.schedule && latestFinished(ledger, interval.start)?.from) ?? interval.start;
  return { start, end: start + 1 };
}

/** The runs that cover any of this time, by their start. */
function pieces(ledger: Ledger, { start, end }: Interval): { entry: Entry; time: Interval }[] {
  const scheduled = overlapping(ledger, { from: start, to: end }).flatMap((whole) => {
    const from = dateEntryAt(ledger, whole, Math.max(start, whole.from)).from;
    const entry = slice(ledger, whole, { from, to: end });
    return entry?.run ? singly(ledger, entry) : [];
  });
  return [...scheduled, ...ledger.instants]
    .map((entry) => ({ entry, time: timeOf(entry) }))
    .filter(({ time }) => time.end > start && time.start < end)
    .sort((a, b) => a.time.start - b.time.start);
}

function timeOf({ from, to, interval }: Entry): Interval {
  return interval && interval.end > interval.start ? interval : { start: from, end: to };
}

function outcomeOf(ledger: Ledger, entry: Entry, task: string | undefined): TaskOutcome | 'unknown' | 'open' {
  const { run } = entry;
  if (!run || run.demand) return 'open';
  const ofTask = (tasks: Record<string, TaskOutcome> = {}) =>
    task !== undefined && Object.hasOwn(tasks, task) ? tasks[task] : undefined;
  if (run.running) {
    const [active] = activeIn(ledger, entry);
    const changing = active?.stop ?? active?.orders.some(({ type }) => type !== 'track');
    return (changing ? undefined : ofTask(active?.tasks)) ?? 'open';
  }
  if (task === undefined || run.marked || run.refused || run.rerun === undefined)
    return run.outcome === 'success' ? 'success' : 'failed';
  return ofTask(run.tasks) ?? 'unknown';
}
