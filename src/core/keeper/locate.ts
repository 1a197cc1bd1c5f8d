// Which run covers a date. Most dates have one of their own, and neighbours may share a wide one.
import { runId } from '../../protocol/names.js';
import { stepFrom, stepsBetween } from '../../timetable/steps.js';
import { mod } from '../../timetable/units.js';
import { countAll, firstDateEntry, ticksIn } from './entry.js';
import { same } from './same.js';
import type { DateStatus, Entry, Ledger, RunEntry, Width } from './state.js';
import { dateEntryOn, runsIn } from './timeline.js';

export interface Location {
  runId: string;
  /** The run's own logical date, which is its first. */
  logicalDate: number;
  /** Only for a wide run: where its interval ends, and how many dates it spans. */
  until?: number;
  intervals?: number;
  /** The count of its latest pass. Absent until one has been admitted. */
  pass?: number;
}

/** The latest run that covered the date, or else the one that it would have alone. */
export function locate(ledger: Ledger, date: number): Location {
  const dateEntry = dateEntryOn(ledger, date);
  if (!dateEntry) return { runId: runId(ledger.dag.id, date), logicalDate: date };
  const span = spanOf(ledger, dateEntry);
  const pass = ledger.active.find(({ slot }) => slot.from === span.from)?.pass ?? span.run?.rerun;
  const wide = span.run?.wide && { until: span.to, intervals: span.run.wide.size };
  return { runId: idOfSpan(ledger, span), logicalDate: span.from, ...wide, pass };
}

/** All the dates of the run that covers an entry's first date, with that date's status. */
export function spanOf(ledger: Ledger, entry: Entry): RunEntry {
  const [wide, ticks] = [entry.run?.wide, ticksIn(ledger, entry)];
  if (!wide || !ticks) return firstDateEntry(ledger, entry);
  const from = stepFrom(ticks, entry.from, -mod(stepsBetween(ticks, wide.origin, entry.from), wide.size));
  return { ...entry, from, to: stepFrom(ticks, from, wide.size) };
}

export const idOfSpan = ({ dag }: { dag: { id: string } }, { from, to, run }: RunEntry): string =>
  runId(dag.id, from, run?.wide && to);

export const sizeOf = ({ run }: RunEntry): number => run?.wide?.size ?? 1;

/** The entries of a run's dates, less those that have since run again or been marked apart from it. */
export function heldBy(ledger: Ledger, span: RunEntry): Entry[] {
  const wide = span.run?.wide;
  return wide ? runsIn(ledger, span).filter(({ run }) => same(run?.wide, wide)) : [span];
}

/** Whether some dates have left the run. Its results are then older than theirs, and nothing may go on from them. */
export const isSplit = (ledger: Ledger, span: RunEntry): boolean =>
  span.run?.wide !== undefined && countAll(ledger, heldBy(ledger, span)) < sizeOf(span);

/** The status of dates that leave the run that they had. Its results are no longer theirs, but its count goes on. */
export function apart({ wide, rerun, reset, lastPass, ...run }: DateStatus): DateStatus {
  return { ...run, lastPass: rerun ?? lastPass };
}

/** The ids under which a date's passes may be, the latest first. */
export function runIdsOf(ledger: Ledger, dateEntry: Entry): string[] {
  const { kind = 'manual', wide, wasWide } = dateEntry.run ?? {};
  const idUnder = (width?: Width) => idOfSpan(ledger, spanOf(ledger, { ...dateEntry, run: { kind, wide: width } }));
  return [...new Set([wide, wasWide, undefined].map(idUnder))];
}
