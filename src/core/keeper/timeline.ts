// Reads the ledger as one unbroken line: its entries, and between them time as today's schedule cuts it.
import { ticksOf } from '../../timetable/ticks.js';
import { ALL_DATES, isAt, lastDateEntry, onlyDate, slice, dateEntryAt } from './entry.js';
import { seek } from './record.js';
import { same } from './same.js';
import type { DateEntry, Entry, Ledger } from './state.js';
import type { Dates } from '../../protocol/requests.js';

/** The entries of the time schedule that have a date in `dates`, with or without a run, cut to those dates. */
export function timeline(ledger: Ledger, dates: Dates): Entry[] {
  return overlapping(ledger, dates).flatMap((entry) => slice(ledger, entry, dates) ?? []);
}

/** The entries, whole, that hold any of the time from `from` to `to`. */
export function overlapping(ledger: Ledger, { from, to }: Dates): Entry[] {
  const found: Entry[] = [];
  for (let position = seek(ledger.intervals, from); ; position++) {
    const [previous, entry] = [ledger.intervals[position - 1], ledger.intervals[position]];
    const free = freeTime(ledger, previous?.to ?? ALL_DATES.from, entry?.from ?? ALL_DATES.to);
    if (free && free.to > from && free.from < to) found.push(free);
    if (!entry || entry.from >= to) return found;
    found.push(entry);
  }
}

function freeTime(ledger: Ledger, after: number, before: number): Entry | undefined {
  const { schedule, start, end } = ledger.dag;
  if (!schedule || start === undefined || after >= before) return undefined;
  const ticks = ticksOf(schedule);
  // Time that follows a run begins where the run ended, so that none is left out.
  const from = after > start && schedule.kind !== 'at' ? after : ticks.after(Math.max(after, start) - 1);
  if (from >= before || (end !== undefined && from > end)) return undefined;
  const to = end === undefined ? before : Math.min(before, ticks.after(end));
  return { from, to, rule: ledger.rules.findIndex((rule) => same(rule, schedule)) };
}

/** The entries that have a run with a date in `dates`, instants too, oldest first. */
export function runsIn(ledger: Ledger, dates: Dates): Entry[] {
  const within = (entries: Entry[]) =>
    entries
      .slice(seek(entries, dates.from), seek(entries, dates.to) + 1)
      .flatMap((entry) => (entry.run && slice(ledger, entry, dates)) ?? []);
  return [...within(ledger.intervals), ...within(ledger.instants)].sort((a, b) => a.from - b.from);
}

/** The entry for exactly this logical date: its run's if it has one, or else the schedule's. */
export function dateEntryOn(ledger: Ledger, date: number): DateEntry | undefined {
  return runsIn(ledger, onlyDate(date))[0] ?? timeline(ledger, onlyDate(date))[0];
}

export function dateEntryHolding(ledger: Ledger, time: number): DateEntry | undefined {
  const [entry] = overlapping(ledger, onlyDate(time));
  return entry && dateEntryAt(ledger, entry, time);
}

/** The first date of the time schedule that is `date` or later. */
export function dateEntryFrom(ledger: Ledger, date: number): DateEntry | undefined {
  const [entry] = timeline(ledger, { from: date, to: ALL_DATES.to });
  return entry && dateEntryAt(ledger, entry, entry.from);
}

/** The intervals of exactly the logical dates before this one have finished by `time`. */
export function finishedBefore(ledger: Ledger, time: number): number {
  const dateEntry = dateEntryHolding(ledger, time);
  return dateEntry && !isAt(ledger, dateEntry) ? dateEntry.from : time + 1;
}

/** The logical dates that `start` and `end` allow. */
export function bounds({ dag }: Ledger): Dates {
  return { from: dag.start ?? ALL_DATES.from, to: dag.end === undefined ? ALL_DATES.to : dag.end + 1 };
}

export const intersect = (a: Dates, b: Dates): Dates => ({ from: Math.max(a.from, b.from), to: Math.min(a.to, b.to) });

/** The finished part of the timeline within `start` and `end`. */
export function finished(ledger: Ledger, now: number, dates: Dates = ALL_DATES): Entry[] {
  const over = { from: ALL_DATES.from, to: finishedBefore(ledger, now) };
  return timeline(ledger, intersect(intersect(dates, bounds(ledger)), over));
}

export function latestFinished(ledger: Ledger, now: number): Entry | undefined {
  const last = finished(ledger, now).at(-1);
  return last && lastDateEntry(ledger, last);
}
