// Finds the runs that people's dates name.
import { serverNow } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import { parseDate } from '../../timetable/date.js';
import type { DateInput, DateRange } from '../types/index.js';
import type { Dates } from '../../protocol/requests.js';
import {
  ALL_DATES,
  bounds,
  dateEntriesOf,
  type DateEntry,
  describeSpan,
  type Entry,
  firstDateEntry,
  intersect,
  lastDateEntry,
  latestFinished,
  type Ledger,
  onlyDate,
  refuse,
  runsIn,
  showDate,
  timeline,
} from '../../core/keeper/index.js';

const MOST_LISTED = 24;

/** `existing`: `latest` is the newest run, and a date means a run where one fits. `new`: they mean intervals. */
type Meaning = 'existing' | 'new';

export function latestDateEntry(ledger: Ledger, meaning: Meaning): DateEntry {
  const { id } = ledger.dag;
  if (meaning === 'new') {
    return (
      latestFinished(ledger, serverNow()) ??
      refuse(`"${id}" has no latest interval. ${describeSpan(ledger, serverNow())}`)
    );
  }
  const newest = runsIn(ledger, ALL_DATES).at(-1);
  if (newest) return lastDateEntry(ledger, newest);
  throw new TempodagError('not_found', `"${id}" has no runs yet. Start one with \`tempodag trigger ${id}\`.`);
}

/** The times that a date stands for: a whole day, or each instant at which the clocks showed it. */
export function datesOf(ledger: Ledger, date: DateInput, meaning: Meaning): Dates[] {
  const parsed = parseDate(date, ledger.dag);
  if (parsed.kind === 'latest') return [onlyDate(latestDateEntry(ledger, meaning).from)];
  return parsed.kind === 'day' ? [{ from: parsed.start, to: parsed.end }] : parsed.times.map(onlyDate);
}

/** The one entry that a date names, which need not have a run. */
export function resolveDate(ledger: Ledger, date: DateInput, meaning: Meaning): Entry {
  const named = datesOf(ledger, date, meaning);
  const runs = named.flatMap((dates) => runsIn(ledger, dates));
  const blanks = named.flatMap((dates) => timeline(ledger, intersect(dates, bounds(ledger)))).filter(({ run }) => !run);
  const entries = meaning === 'existing' && runs.length > 0 ? runs : [...runs, ...blanks];
  const dateEntries: DateEntry[] = [];
  for (const dateEntry of dateEntriesOf(
    ledger,
    entries.sort((a, b) => a.from - b.from),
  )) {
    if (dateEntry.from !== dateEntries.at(-1)?.from && dateEntries.push(dateEntry) > MOST_LISTED) break;
  }
  const [only] = dateEntries;
  if (only && dateEntries.length === 1) return only;
  if (only)
    refuseAmbiguous(
      ledger,
      date,
      dateEntries.map(({ from }) => from),
    );
  throw new TempodagError(
    'not_found',
    `${typed(date)} is not a logical date of "${ledger.dag.id}". ${nearest(ledger, named)}`,
  );
}

/** As `resolveDate`, for a date that must have a run. */
export function resolveRun(ledger: Ledger, date: DateInput): Entry {
  const dateEntry = resolveDate(ledger, date, 'existing');
  if (dateEntry.run) return dateEntry;
  const [id, shown] = [ledger.dag.id, showDate(ledger, dateEntry.from)];
  throw new TempodagError('not_found', `"${id}" has no run at ${shown}. See \`tempodag why ${id} "${shown}"\`.`);
}

/** One end of a range. */
export function resolveBound(ledger: Ledger, date: DateInput, meaning: Meaning): Dates {
  const [only, other] = datesOf(ledger, date, meaning) as [Dates, Dates?];
  return other ? refuseAmbiguous(ledger, date, [only.from, other.from]) : only;
}

export function resolveRange(ledger: Ledger, range: Partial<DateRange>, meaning: Meaning): Dates {
  const { from } = range.from === undefined ? ALL_DATES : resolveBound(ledger, range.from, meaning);
  const { to } = range.to === undefined ? ALL_DATES : resolveBound(ledger, range.to, meaning);
  if (from >= to && range.from !== undefined && range.to !== undefined) {
    refuse(`The range is reversed: ${typed(range.from)} is after ${typed(range.to)}. Swap --from and --to.`);
  }
  return { from, to };
}

export const isRange = (dates: DateInput | DateRange): dates is DateRange =>
  typeof dates === 'object' && !(dates instanceof Date);

const typed = (date: DateInput): string => (typeof date === 'string' ? date.trim() : date.toISOString());

function refuseAmbiguous(ledger: Ledger, date: DateInput, times: number[]): never {
  const list = times.slice(0, MOST_LISTED).map((time) => `"${showDate(ledger, time)}"`);
  const more = times.length > MOST_LISTED ? ' and more' : '';
  return refuse(`${typed(date)} names several dates of "${ledger.dag.id}". Give one of ${list.join(', ')}${more}.`);
}

function nearest(ledger: Ledger, named: Dates[]): string {
  const around = (dates: Dates) =>
    [...runsIn(ledger, dates), ...timeline(ledger, intersect(dates, bounds(ledger)))].sort((a, b) => a.from - b.from);
  const { from } = named[0] as Dates;
  const [before, after] = [around({ ...ALL_DATES, to: from }).at(-1), around({ ...ALL_DATES, from })[0]];
  const shown = [before && lastDateEntry(ledger, before), after && firstDateEntry(ledger, after)].flatMap(
    (dateEntry) => (dateEntry ? showDate(ledger, dateEntry.from) : []),
  );
  if (shown.length === 0) return 'It has no runs yet.';
  return `The nearest ${shown.length > 1 ? 'are' : 'is'} ${shown.join(' and ')} (${ledger.dag.timezone}).`;
}
