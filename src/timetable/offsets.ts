// A zone's whole history as one short text, which Plans and ledgers store. Its spelling is part of their format.
import { cached, DAY, mod, SECOND, span } from './units.js';

/** A clock change. Offsets are milliseconds ahead of UTC. */
export interface Shift {
  at: number;
  before: number;
  after: number;
}

/** The offset at the start of some stretch of time, and the clock changes in it, in order. */
export interface Stretch {
  offset: number;
  shifts: Shift[];
}

/** Gives the stretch whose clock changes are later than `from`, and no later than `to`. */
export type OffsetSource = (from: number, to: number) => Stretch;

/** Temporal's last year. Clock changes that still come yearly in it are taken to go on for ever. */
export const LAST_YEAR = 2100;
/** No zone changed its clocks earlier. */
export const HISTORY = [Date.UTC(1840, 0, 1), Date.UTC(LAST_YEAR + 1, 0, 1)] as const;

/** A clock change that comes once a year, for `years` years. */
interface Series {
  first: number;
  after: number;
  years: number;
  /** It keeps the weekday of `first`, on or after the date this many days before that one. Or it is `SAME_DATE`. */
  lead: number;
}

const WEEK = 7 * DAY;
const SAME_DATE = 7;

const yearOf = (time: number) => new Date(time).getUTCFullYear();

function occurrence({ first, lead }: Pick<Series, 'first' | 'lead'>, yearsLater: number): number {
  const date = new Date(first);
  const day = date.getUTCDate() - (lead === SAME_DATE ? 0 : lead);
  const earliest = Date.UTC(date.getUTCFullYear() + yearsLater, date.getUTCMonth(), day) + mod(first, DAY);
  return lead === SAME_DATE ? earliest : earliest + mod(first - earliest, WEEK);
}

function seriesOf(shifts: Shift[]): Series[] {
  const left = new Map(shifts.map(({ at, after }) => [at, after]));
  const found: Series[] = [];
  for (const [first, after] of left) {
    const lengths = span(0, SAME_DATE).map((lead) => {
      let years = 1;
      while (left.get(occurrence({ first, lead }, years)) === after) years++;
      return years;
    });
    const years = Math.max(...lengths);
    const series = { first, after, years, lead: lengths.indexOf(years) };
    for (const year of span(0, years - 1)) left.delete(occurrence(series, year));
    found.push(series);
  }
  return found;
}

/**
 * The first offset, and then each series as `gap,offset` or `gap,offset,years,lead`, where the gap is from the series
 * before, or from 1970. Times are seconds, and all numbers are in base 36. The same history always gives the same text.
 */
export const encodeOffsets = ({ offset, shifts }: Stretch): string => spell(offset, seriesOf(shifts));

/** As `encodeOffsets`, but the yearly changes of the history's last year go on for ever. */
export function projectOffsets({ offset, shifts }: Stretch): string {
  const lastYear = (shifts.at(-1)?.at ?? 0) - 360 * DAY;
  const goesOn = (series: Series) => series.years > 1 && occurrence(series, series.years - 1) > lastYear;
  const all = seriesOf(shifts).map((one) => (goesOn(one) ? { ...one, years: LAST_YEAR + 1 - yearOf(one.first) } : one));
  return spell(offset, all);
}

function spell(offset: number, series: Series[]): string {
  const rows = series.map(({ first, after, years, lead }, index, all) => [
    (first - (all[index - 1]?.first ?? 0)) / SECOND,
    after / SECOND,
    ...(years > 1 ? [years, lead] : []),
  ]);
  return [[offset / SECOND], ...rows].map((row) => row.map((value) => value.toString(36)).join()).join(' ');
}

/** Many times what the most irregular zone needs. */
const LONGEST_TEXT = 10_000;

/** Whether a text is well formed, with every offset under a day, as `CronTicks` needs. */
export function areOffsets(text: string): boolean {
  if (text.length > LONGEST_TEXT || !/^-?[0-9a-z]+( -?[0-9a-z]{1,7},-?[0-9a-z]+(,[0-9a-z]{1,2},[0-7])?)*$/.test(text))
    return false;
  return text.split(' ').every((row) => Math.abs(parseInt(row.split(',')[1] ?? row, 36)) * SECOND < DAY);
}

export function decodeOffsets(text: string): OffsetSource {
  const [[initial = 0] = [], ...rows] = text.split(' ').map((row) => row.split(',').map((word) => parseInt(word, 36)));
  let first = 0;
  const all = rows.map(([gap = 0, after = 0, years = 1, lead = 0]) => {
    first += gap * SECOND;
    const year = yearOf(first);
    return { first, after: after * SECOND, lead, year, last: year + years > LAST_YEAR ? Infinity : years - 1 };
  });

  const byYear = new Map<number, [at: number, after: number][]>();
  /** Every change near this year, and the latest of each series that ended earlier. */
  const near = (year: number) =>
    cached(byYear, year, () =>
      all.flatMap((series) => {
        const later = year - series.year;
        const indexes = span(Math.max(0, Math.min(later - 2, series.last)), Math.min(later + 1, series.last));
        return indexes.map((index): [number, number] => [occurrence(series, index), series.after]);
      }),
    );

  return (from, to) => {
    const changes = [...new Map(span(yearOf(from), yearOf(to)).flatMap(near))].sort(([a], [b]) => a - b);
    const offset = changes.findLast(([at]) => at <= from)?.[1] ?? initial * SECOND;
    const within = changes.filter(([at]) => at > from && at <= to);
    return { offset, shifts: within.map(([at, after], i) => ({ at, before: within[i - 1]?.[1] ?? offset, after })) };
  };
}
