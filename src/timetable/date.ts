import { TempodagError } from '../base/errors.js';
import { MONTH_NAMES } from './cron.js';
import { ticksOf } from './ticks.js';
import { tidy } from './typed.js';
import type { TickRule, Zoned } from './types.js';
import { DAY, HOUR, MINUTE, mod, SECOND } from './units.js';
import { zoneOf } from './zone.js';

export type ParsedDate =
  | { kind: 'latest' }
  /** Half-open. */
  | { kind: 'day'; start: number; end: number }
  /** Two, earlier first, if the clocks showed that time twice. */
  | { kind: 'instants'; times: number[] };

const DAY_FORMS = [
  /^(?<year>\d{4}) ?[-/.] ?(?<month>\d\d?|[a-z]{3,}) ?[-/.] ?(?<day>\d\d?)(?!\d)/,
  /^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)(?!\d)/,
  /^(?<day>\d\d?)(?:st|nd|rd|th)?[-/. ]{0,2}(?<month>[a-z]{3,})[-/., ]{0,2}(?<year>\d{4})(?!\d)/,
  /^(?<month>[a-z]{3,})[-/. ]{1,2}(?<day>\d\d?)(?:st|nd|rd|th)?[-/, ]{1,2}(?<year>\d{4})(?!\d)/,
];
const TIME = /^(?:t|_|,? (?:at )?)(\d\d?)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)? ?(am|pm)?/;
const OFFSET = /^ ?(?:z|utc|gmt|(?:utc|gmt)?([+-])([01]?\d)(?::?([0-5]\d))?)$/;
const EXAMPLES = 'Write it like 2024-10-01, "2024-10-01 02:00" or 2024-10-01T02:00:00Z.';

/**
 * Reads a date as people type it. One with no offset is read in `zone`, where a time that the clocks skipped moves
 * later by the length of the gap, as ticks do.
 */
export function parseDate(input: string | Date, zone: string | Zoned): ParsedDate {
  const refuse = (why: string) => new TempodagError('bad_input', `"${String(input)}" ${why}`);
  const instants = (times: number[]): ParsedDate => {
    if (times.every((time) => canBeShown(time, zone))) return { kind: 'instants', times };
    throw refuse('is not in the years 100 to 9999. Check its year.');
  };
  if (typeof input !== 'string') {
    const time: unknown = input?.getTime?.();
    if (!Number.isFinite(time)) throw refuse(`is not a date. ${EXAMPLES}`);
    return instants([time as number]);
  }
  const text = tidy(input, 'a date').toLowerCase();
  if (text === 'latest') return { kind: 'latest' };
  if (/^\d\d?[-/.]\d\d?[-/.]\d{2,4}/.test(text)) {
    throw refuse(
      'is ambiguous, as the order of day and month differs by country. Put the year first, like 2024-10-01.',
    );
  }

  const date = DAY_FORMS.map((form) => form.exec(text)).find((match) => match !== null);
  if (!date) throw refuse(`is not a date. ${EXAMPLES}`);
  const time = TIME.exec(text.slice(date[0].length));
  const rest = text.slice(date[0].length + (time?.[0].length ?? 0));
  const offset = OFFSET.exec(rest);
  // After a bare day, "-02" is more likely an hour than an offset.
  if (rest !== '' && (!offset || (!time && rest.startsWith('-')))) throw refuse(`is not a date. ${EXAMPLES}`);

  const midnight = midnightOf(date.groups!);
  if (midnight === undefined)
    throw refuse('is not a day of the calendar. Check its year, month and day, in that order.');
  const instantsOf = (wall: number) => (offset ? [wall - offsetOf(offset)] : zoneOf(zone).instantsOf(wall));
  if (!time) return { kind: 'day', start: instantsOf(midnight)[0]!, end: instantsOf(midnight + DAY)[0]! };
  const sinceMidnight = timeOf(time);
  if (sinceMidnight === undefined) throw refuse('has no such time of day. Use 00:00 to 23:59.');
  return instants(instantsOf(midnight + sinceMidnight));
}

const [FIRST_WALL, END_WALL] = [Date.UTC(100, 0, 1), Date.UTC(10_000, 0, 1)];

function canBeShown(time: number, zone: string | Zoned): boolean {
  const near = time > FIRST_WALL - DAY && time < END_WALL + DAY;
  const wall = near ? time + zoneOf(zone).offsetAt(time) : time;
  return wall >= FIRST_WALL && wall < END_WALL;
}

function midnightOf({ year, month = '', day }: Record<string, string | undefined>): number | undefined {
  const index = /\d/.test(month)
    ? Number(month) - 1
    : MONTH_NAMES.findIndex((name) => name.startsWith(month.toUpperCase()));
  const date = new Date(Date.UTC(Number(year), index, Number(day)));
  return date.getUTCFullYear() === Number(year) && date.getUTCMonth() === index ? date.getTime() : undefined;
}

function timeOf([, hours, minutes = '0', seconds = '0', fraction = '', half]: RegExpExecArray): number | undefined {
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return undefined;
  const hour = half ? (Number(hours) % 12) + (half === 'pm' ? 12 : 0) : Number(hours);
  return (
    hour * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND + Number(fraction.padEnd(3, '0').slice(0, 3))
  );
}

function offsetOf([, sign, hours = '0', minutes = '0']: RegExpExecArray): number {
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

/** The day in `zone` on which `time` falls, as `2024-10-01`. */
export const formatDay = (time: number, zone: string | Zoned): string =>
  new Date(time + zoneOf(zone).offsetAt(time)).toISOString().slice(0, 10);

/**
 * The shortest spelling that reads back as just this time: `2024-10-01 02:00`, with the offset in a repeated hour.
 * A bare day names every run of that day, so midnight is shortened to it only if `rule` has no other tick that day.
 */
export function formatDate(time: number, zone: string | Zoned, rule?: TickRule): string {
  const clocks = zoneOf(zone);
  const offset = clocks.offsetAt(time);
  const wall = time + offset;
  const iso = new Date(wall).toISOString();
  if (rule && mod(wall, DAY) === 0) {
    const [ticks, end] = [ticksOf(rule), clocks.instantsOf(wall + DAY)[0]!];
    if (ticks.after(clocks.instantsOf(wall)[0]! - 1) === time && ticks.after(time) >= end) return iso.slice(0, 10);
  }
  const text = iso.replace('T', ' ').replace(/(:00)?\.000Z$|Z$/, '');
  if (clocks.instantsOf(wall).length === 1) return text;
  if (offset % MINUTE !== 0) return new Date(time).toISOString();
  return `${text}${offset < 0 ? '-' : '+'}${new Date(Math.abs(offset)).toISOString().slice(11, 16)}`;
}
