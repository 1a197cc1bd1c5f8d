// Whether the ledger's successes are what a waiting run needs.
import type { TrackedOutcome, Watch } from '../protocol/run.js';
import type { Interval } from '../timetable/types.js';
import { activeIn } from './demand.js';
import { slice, slotAt } from './entry.js';
import type { Entry, Ledger } from './state.js';
import { latestFinished, overlapping, slotHolding } from './timeline.js';

export interface Shortfall {
  /** The time that has no success yet, in order. Empty once the wait is over. */
  missing: Interval[];
  /** Ended runs from before the task was tracked, whose own records must be read. */
  unknown: Entry[];
}

export function shortfall(ledger: Ledger, awaits: Watch['awaits']): Shortfall {
  const result: Shortfall = { missing: [], unknown: [] };
  const isMet = (entry: Entry): boolean => {
    const outcome = outcomeOf(ledger, entry, awaits.task);
    if (outcome === 'unknown') result.unknown.push(entry);
    return outcome === 'success' || (outcome === 'skipped' && awaits.kind === 'past');
  };

  if (awaits.kind === 'past') {
    const previous = slotHolding(ledger, awaits.logicalDate - 1);
    if (previous?.run && !isMet(previous)) result.missing.push({ start: previous.from, end: previous.to });
    return result;
  }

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

/** An empty interval needs the latest interval that had finished by then, or with no such one, a run of that moment. */
function needed(ledger: Ledger, interval: Interval): Interval {
  if (interval.end > interval.start) return interval;
  const start = (ledger.dag.schedule && latestFinished(ledger, interval.start)?.from) ?? interval.start;
  return { start, end: start + 1 };
}

/** The runs that cover any of this time, by their start. Running ones come singly, since each has its own tasks. */
function pieces(ledger: Ledger, { start, end }: Interval): { entry: Entry; time: Interval }[] {
  const scheduled = overlapping(ledger, { from: start, to: end }).flatMap((whole) => {
    const from = slotAt(ledger, whole, Math.max(start, whole.from)).from;
    const entry = slice(ledger, whole, { from, to: end });
    if (!entry?.run) return [];
    return entry.run.running ? activeIn(ledger, entry).map(({ slot }) => ({ ...slot, run: entry.run })) : [entry];
  });
  return [...scheduled, ...ledger.instants]
    .map((entry) => ({ entry, time: timeOf(entry) }))
    .filter(({ time }) => time.end > start && time.start < end)
    .sort((a, b) => a.time.start - b.time.start);
}

function timeOf({ from, to, interval }: Entry): Interval {
  return interval && interval.end > interval.start ? interval : { start: from, end: to };
}

function outcomeOf(ledger: Ledger, entry: Entry, task: string | undefined): TrackedOutcome | 'unknown' | 'open' {
  const { run } = entry;
  if (!run || run.demand) return 'open';
  const ofTask = (tasks: Record<string, TrackedOutcome> = {}) =>
    task !== undefined && Object.hasOwn(tasks, task) ? tasks[task] : undefined;
  if (run.running) {
    const [active] = activeIn(ledger, entry);
    const changing = active?.stop ?? active?.orders.some(({ type }) => type !== 'track');
    return (changing ? undefined : ofTask(active?.tasks)) ?? 'open';
  }
  if (task === undefined || run.marked || run.rerun === undefined)
    return run.outcome === 'success' ? 'success' : 'failed';
  return ofTask(run.tasks) ?? 'unknown';
}
