// The logical dates inside one entry.
import { ticksOf } from '../../timetable/ticks.js';
import type { Interval, Ticks } from '../../timetable/types.js';
import type { DateEntry, Entry, Ledger } from './state.js';
import type { Dates } from '../../protocol/requests.js';

export const ALL_DATES: Dates = { from: -8.64e15, to: 8.64e15 };
export const onlyDate = (date: number): Dates => ({ from: date, to: date + 1 });

export function ticksIn(ledger: Ledger, entry: Entry): Ticks | undefined {
  const rule = entry.rule === undefined ? undefined : ledger.rules[entry.rule];
  return rule && ticksOf(rule);
}

/** Under `at`, a run stands for the time up to the next tick, but its interval is empty. */
export function isAt(ledger: Ledger, entry: Entry): boolean {
  return entry.rule !== undefined && ledger.rules[entry.rule]?.kind === 'at';
}

export function countDates(ledger: Ledger, entry: Entry): number {
  return 1 + (ticksIn(ledger, entry)?.count(entry.from + 1, entry.to) ?? 0);
}

export const countAll = (ledger: Ledger, entries: Entry[]): number =>
  entries.reduce((sum, entry) => sum + countDates(ledger, entry), 0);

/** The part of an entry whose logical dates are among `dates`. */
export function slice(ledger: Ledger, entry: Entry, dates: Dates): Entry | undefined {
  if (dates.to <= entry.from || dates.from >= entry.to) return undefined;
  const ticks = ticksIn(ledger, entry);
  const from = dates.from <= entry.from ? entry.from : (ticks?.after(dates.from - 1) ?? entry.to);
  if (from >= Math.min(entry.to, dates.to)) return undefined;
  const to = ticks && dates.to < entry.to ? Math.min(entry.to, ticks.after(dates.to - 1)) : entry.to;
  return { ...entry, from, to };
}

/** The one date that holds `time`, which must lie in the entry. */
export function dateEntryAt(ledger: Ledger, entry: Entry, time: number): DateEntry {
  const ticks = ticksIn(ledger, entry);
  if (!ticks) return entry;
  const from = time === entry.from ? time : Math.max(entry.from, ticks.before(time + 1));
  return { ...entry, from, to: Math.min(entry.to, ticks.after(time)) };
}

export const firstDateEntry = (ledger: Ledger, entry: Entry): DateEntry => dateEntryAt(ledger, entry, entry.from);
export const lastDateEntry = (ledger: Ledger, entry: Entry): DateEntry => dateEntryAt(ledger, entry, entry.to - 1);

export function* dateEntriesOf(ledger: Ledger, entries: Entry[], reverse = false): Generator<DateEntry> {
  for (const entry of reverse ? entries.toReversed() : entries) {
    for (let time = reverse ? entry.to - 1 : entry.from; time >= entry.from && time < entry.to;) {
      const dateEntry = dateEntryAt(ledger, entry, time);
      yield dateEntry;
      time = reverse ? dateEntry.from - 1 : dateEntry.to;
    }
  }
}

export function intervalOf(ledger: Ledger, dateEntry: DateEntry): Interval {
  return dateEntry.interval ?? { start: dateEntry.from, end: isAt(ledger, dateEntry) ? dateEntry.from : dateEntry.to };
}

/** When the schedule or a backfill may start it. */
export function eligibleAt(ledger: Ledger, dateEntry: DateEntry): number {
  return dateEntry.interval ? 0 : intervalOf(ledger, dateEntry).end + ledger.dag.delay;
}
