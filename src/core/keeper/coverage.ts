// Whether the ledger's successes are what a waiting run needs.
import { changesResults, type Watch } from '../../protocol/run.js';
import type { Interval } from '../../timetable/types.js';
import { activeIn, singly } from './demand.js';
import { ALL_DATES, dateEntryAt, lastDateEntry, slice } from './entry.js';
import { seek } from './record.js';
import type { Entry, Ledger, TaskOutcome } from './state.js';
import { bounds, dateEntryFrom, dateEntryHolding, latestFinished, overlapping, runsIn } from './timeline.js';
import { awaitsRepair } from './corrections/causes.js';
import { timeOf } from './corrections/spans.js';
import { spanOf } from './locate.js';

export interface Shortfall {
  /** The time that has no success yet, in order. Empty once the wait is over. */
  missing: Interval[];
  /** Ended runs from before the task was tracked, whose own records must be read. */
  unknown: Entry[];
  /** For `previous()`: the date whose run may have the output. */
  found?: Entry;
}

export function shortfall(ledger: Ledger, awaits: Watch['awaits']): Shortfall {
  if (awaits.kind === 'past') return shortfallOfPast(ledger, awaits.logicalDate, awaits.task);
  if (awaits.kind === 'previous') return shortfallOfPrevious(ledger, awaits);
  const result: Shortfall = { missing: [], unknown: [] };
  const isMet = (entry: Entry): boolean => {
    const outcome = outcomeForWait(ledger, entry, awaits.task);
    if (outcome === 'unknown') result.unknown.push(entry);
    return outcome === 'success';
  };

  const { start, end } = needed(ledger, awaits);
  if (start >= end) return result;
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

function shortfallOfPrevious(ledger: Ledger, { logicalDate, before, task, strict }: Awaits<'previous'>): Shortfall {
  // The output of a wide run that reaches past this date is no earlier one.
  const [nearest] = runsIn(ledger, { ...ALL_DATES, to: before }).slice(-1);
  const around = nearest && spanOf(ledger, lastDateEntry(ledger, nearest));
  const to = around?.run?.wide && around.to > logicalDate ? around.from : before;
  const earlier = runsIn(ledger, { ...ALL_DATES, to }).flatMap((entry) => singly(ledger, entry));
  for (const entry of earlier.sort((a, b) => b.from - a.from)) {
    const outcome = outcomeOf(ledger, entry, task);
    const last = lastDateEntry(ledger, entry);
    if (outcome === 'absent') break;
    if (outcome === 'open' || outcome === 'unknown' || (outcome === 'failed' && strict)) {
      return { missing: [timeOf(last)], unknown: outcome === 'unknown' ? [entry] : [] };
    }
    // A mark of the whole run hides how its tasks ended.
    const { running, rerun, marked } = entry.run!;
    if ((running ?? rerun !== undefined) && (outcome === 'success' || marked))
      return { missing: [], unknown: [], found: last };
  }
  return { missing: [], unknown: [] };
}

type Awaits<Kind> = Extract<Watch['awaits'], { kind: Kind }>;

/** The time from the DAG's first interval to its last. With no schedule, only its `start` and `end` bound it. */
export function lifeOf(ledger: Ledger): Interval {
  const { from, to } = bounds(ledger);
  const first = ledger.dag.schedule && dateEntryFrom(ledger, from);
  const last = ledger.dag.end === undefined ? undefined : dateEntryHolding(ledger, ledger.dag.end);
  return { start: first?.from ?? from, end: last?.to ?? to };
}

/** An empty interval needs the latest interval that had finished by then, or with no such one, a run of that moment. */
export function needed(ledger: Ledger, { interval, lookback, bounded }: Awaits<'cover'>): Interval {
  const isEmpty = interval.end <= interval.start;
  const latest = isEmpty
    ? ((ledger.dag.schedule && latestFinished(ledger, interval.start)?.from) ?? interval.start)
    : 0;
  const { start, end } = isEmpty ? { start: latest, end: latest + 1 } : interval;
  if (!lookback && !bounded) return { start, end };
  const life = lifeOf(ledger);
  const from = Math.min(start, Math.max(interval.start - (lookback ?? 0), life.start));
  if (!bounded) return { start: from, end };
  return {
    start: Math.max(from, life.start),
    end: isEmpty && interval.start > life.end ? from : Math.min(end, life.end),
  };
}

function outcomeForWait(ledger: Ledger, entry: Entry, task: string | undefined) {
  const outcome = outcomeOf(ledger, entry, task);
  return outcome !== 'open' && awaitsRepair(ledger, entry, task) ? 'open' : outcome;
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

export function outcomeOf(ledger: Ledger, entry: Entry, task: string | undefined): TaskOutcome | 'unknown' | 'open' {
  const { run } = entry;
  if (!run || run.demand) return 'open';
  const ofTask = (tasks: Record<string, TaskOutcome> = {}) =>
    task !== undefined && Object.hasOwn(tasks, task) ? tasks[task] : undefined;
  if (run.running) {
    const [active] = activeIn(ledger, entry);
    const changing = active?.stop ?? active?.orders.some(changesResults);
    return (changing ? undefined : ofTask(active?.tasks)) ?? 'open';
  }
  if (task === undefined || run.marked || run.refused || run.rerun === undefined)
    return run.outcome === 'success' ? 'success' : 'failed';
  return ofTask(run.tasks) ?? 'unknown';
}
