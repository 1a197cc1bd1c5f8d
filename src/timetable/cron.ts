import { TempodagError } from '../base/errors.js';
import { fieldCountHint } from './cron-hints.js';
import { tidy } from './typed.js';
import { ascending, DAY, span } from './units.js';

/** One way for a day to match. A part that is absent matches every day. */
export interface DayPattern {
  /** Days of the month. A negative one counts from the month's end: -1 is its last day. */
  days?: number[];
  /** Sunday is 0. */
  weekdays?: number[];
}

export interface Cron {
  /** Five fields in upper case, with presets expanded. */
  text: string;
  minutes: number[];
  hours: number[];
  months: number[];
  /** A day counts if it is in one of the months and matches any of these. */
  patterns: DayPattern[];
}

export const MONTH_NAMES = [
  'JANUARY',
  'FEBRUARY',
  'MARCH',
  'APRIL',
  'MAY',
  'JUNE',
  'JULY',
  'AUGUST',
  'SEPTEMBER',
  'OCTOBER',
  'NOVEMBER',
  'DECEMBER',
] as const;
export const WEEKDAY_NAMES = ['SUNDAY', 'MONDAY', 'TUESDAY', 'WEDNESDAY', 'THURSDAY', 'FRIDAY', 'SATURDAY'] as const;

const PRESETS = new Map([
  ['@HOURLY', '0 * * * *'],
  ['@DAILY', '0 0 * * *'],
  ['@MIDNIGHT', '0 0 * * *'],
  ['@WEEKLY', '0 0 * * 0'],
  ['@MONTHLY', '0 0 1 * *'],
  ['@QUARTERLY', '0 0 1 */3 *'],
  ['@YEARLY', '0 0 1 1 *'],
  ['@ANNUALLY', '0 0 1 1 *'],
]);

interface Field {
  name: string;
  first: number;
  last: number;
  names?: readonly string[];
}

const MINUTE: Field = { name: 'minute', first: 0, last: 59 };
const HOUR: Field = { name: 'hour', first: 0, last: 23 };
const DAY_OF_MONTH: Field = { name: 'day of month', first: 1, last: 31 };
const MONTH: Field = { name: 'month', first: 1, last: 12, names: MONTH_NAMES };
const WEEKDAY: Field = { name: 'day of week', first: 0, last: 6, names: WEEKDAY_NAMES };

/** Takes the zone off the front of `CRON_TZ=Europe/Paris 0 6 * * *`. */
export function splitCronZone(text: string): { zone?: string; expression: string } {
  const prefix = /^(?:CRON_)?TZ\s*=\s*["']?([^\s"']+)["']?/i.exec(text.trim());
  return prefix ? { zone: prefix[1], expression: text.trim().slice(prefix[0].length).trim() } : { expression: text };
}

/** Reads a cron expression or preset. Throws if it is malformed or would never fire. */
export function parseCron(expression: string): Cron {
  const typed = tidy(expression, 'a cron expression').toUpperCase().replace(/ ?, ?/g, ',');
  const fields = (PRESETS.get(typed) ?? typed).split(/\s+/).map((field) => (field === '?' ? '*' : field));
  try {
    if (fields.length !== 5) throw new Error(shapeFault(typed, fields));
    const [minute, hour, day, month, weekday] = fields as [string, string, string, string, string];
    const patterns = [...(day === '*' ? [] : dayPatterns(day)), ...(weekday === '*' ? [] : weekdayPatterns(weekday))];
    const cron: Cron = {
      text: fields.join(' '),
      minutes: valuesOf(minute.split(','), MINUTE),
      hours: valuesOf(hour.split(','), HOUR),
      months: valuesOf(month.split(','), MONTH),
      patterns: patterns.length > 0 ? patterns : [{}],
    };
    if (!everFires(cron)) throw new Error('never fires, as none of its months has that day. Use L for the last day.');
    return cron;
  } catch (error) {
    throw new TempodagError('bad_input', `The cron expression "${expression}" ${(error as Error).message}`);
  }
}

function isCron(text: string): boolean {
  try {
    return Boolean(parseCron(text));
  } catch {
    return false;
  }
}

function shapeFault(typed: string, fields: string[]): string {
  const count = fields.length;
  const every = /^@EVERY (.+)/.exec(typed)?.[1];
  if (every) return `is not a preset. Use every('${every.toLowerCase()}').`;
  if (count <= 1 && !/^[\d*]/.test(typed))
    return `is not a preset. Use one of ${[...PRESETS.keys()].join(', ').toLowerCase()}, or five fields.`;
  const fix = fieldCountHint(fields, isCron);
  return `has ${count} field${count === 1 ? '' : 's'}. Write five: minute, hour, day of month, month and day of week. ${fix}`;
}

function dayPatterns(field: string): DayPattern[] {
  const parts = [...new Set(field.split(','))];
  const plain = parts.filter((part) => !/^L(-\d+)?$|^(L|\d+)W$/.test(part));
  const fromEnd = parts.filter((part) => /^L(-\d+)?$/.test(part)).map(dayFromEnd);
  const days = [...fromEnd, ...valuesOf(plain, DAY_OF_MONTH)];
  const nearest = parts.filter((part) => /^(L|\d+)W$/.test(part)).flatMap(nearestWeekday);
  return days.length > 0 ? [{ days }, ...nearest] : nearest;
}

/** Every month has a day after this one. */
const LAST_INNER_DAY = 27;

/** `L-3` is three days before the last. */
function dayFromEnd(part: string): number {
  const before = Number(part.slice(2));
  if (before > LAST_INNER_DAY)
    throw new Error(`has "${part}" in its day of month field. Use L-1 to L-${LAST_INNER_DAY}.`);
  return -1 - before;
}

/** `15W` is the day from Monday to Friday that is nearest the 15th, in the same month. */
function nearestWeekday(part: string): DayPattern[] {
  const [monday, friday] = [1, 5];
  const on = (days: number[], weekdays = span(monday, friday)) => ({ days, weekdays });
  if (part === 'LW') return [on([-1]), on([-3, -2], [friday])];
  const day = Number(part.slice(0, -1));
  if (day < 1 || day > LAST_INNER_DAY) {
    throw new Error(
      `has "${part}" in its day of month field. Use 1W to ${LAST_INNER_DAY}W, or LW for the last weekday.`,
    );
  }
  return day === 1 ? [on([1]), on([2, 3], [monday])] : [on([day]), on([day - 1], [friday]), on([day + 1], [monday])];
}

function weekdayPatterns(field: string): DayPattern[] {
  const patterns: DayPattern[] = [];
  const plain: string[] = [];
  for (const part of new Set(field.split(','))) {
    const last = /^L(\w+)$|^(\w+)L$/.exec(part);
    const nth = /^(\w+)#([1-5])$/.exec(part);
    if (last) patterns.push({ days: span(-7, -1), weekdays: valuesOf([last[1] ?? last[2]!], WEEKDAY) });
    else if (nth)
      patterns.push({ days: span(Number(nth[2]) * 7 - 6, Number(nth[2]) * 7), weekdays: valuesOf([nth[1]!], WEEKDAY) });
    else plain.push(part);
  }
  return plain.length > 0 ? [...patterns, { weekdays: valuesOf(plain, WEEKDAY) }] : patterns;
}

function valuesOf(parts: string[], field: Field): number[] {
  const size = field.last - field.first + 1;
  return ascending(
    parts.flatMap((part) => {
      const match = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(part);
      if (!match) throw badValue(part, field);
      const [, low, high, stride] = match;
      const step = Number(stride ?? 1);
      if (step < 1 || step > size) {
        throw new Error(
          `has a step of ${stride} in its ${field.name} field. Use 1 to ${size}, or every() for a fixed length.`,
        );
      }
      const from = low === undefined ? field.first : numberOf(low, field);
      const to = high !== undefined ? numberOf(high, field) : low === undefined || stride ? field.last : from;
      return span(from, to < from ? to + size : to)
        .filter((value) => (value - from) % step === 0)
        .map((value) => field.first + ((value - field.first) % size));
    }),
  );
}

function numberOf(word: string, field: Field): number {
  const named = word.length >= 3 ? (field.names?.findIndex((name) => name.startsWith(word)) ?? -1) : -1;
  if (named >= 0) return field.first + named;
  const value = /^\d+$/.test(word) ? Number(word) : NaN;
  // Sunday is also 7.
  if (value >= field.first && value <= (field === WEEKDAY ? 7 : field.last)) return value;
  throw badValue(word, field);
}

function badValue(part: string, { name, first, last, names }: Field): Error {
  const byName = names ? ` or ${names[0]!.slice(0, 3)} to ${names.at(-1)!.slice(0, 3)}` : '';
  return new Error(`has "${part}" in its ${name} field. Use ${first} to ${last}${byName}, in lists, ranges or steps.`);
}

const MONTH_LENGTHS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** Whether the day of the month of `date`, read in UTC, is one of `days`. */
export function hasDay(days: number[] | undefined, date: Date): boolean {
  if (!days) return true;
  const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate()];
  const leap = month === 1 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  return days.includes(day) || days.includes(day - 1 - (leap ? 29 : MONTH_LENGTHS[month]!));
}

/** `day` counts from 1 January 1970. */
export function matchesDay({ months, patterns }: Cron, day: number): boolean {
  const date = new Date(day * DAY);
  if (!months.includes(date.getUTCMonth() + 1)) return false;
  return patterns.some(({ days, weekdays }) => (weekdays?.includes(date.getUTCDay()) ?? true) && hasDay(days, date));
}

/** In 28 years, every date falls on every day of the week. */
function everFires(cron: Cron): boolean {
  for (let day = 0; day < 28 * 366; day++) if (matchesDay(cron, day)) return true;
  return false;
}
