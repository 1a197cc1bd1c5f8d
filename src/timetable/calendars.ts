// Temporal's structured calendars: sets of values that must all match.
import { hasDay, MONTH_NAMES, WEEKDAY_NAMES, type Cron, type DayPattern } from './cron.js';
import { ascending, cached, DAY, HOUR, MINUTE, mod, SECOND, span } from './units.js';

/** Months count from 1, and days of the week from Sunday as 0. */
export interface Days {
  month: number[];
  dayOfMonth: number[];
  dayOfWeek: number[];
  year?: number[];
}

export interface Calendar extends Days {
  hour: number[];
  minute: number[];
  second: number[];
}

interface Range<Unit> {
  start: Unit;
  end: Unit;
  step: number;
}

/** A `CalendarSpec` of Temporal's client. */
export interface CalendarSpec {
  second: Range<number>[];
  minute: Range<number>[];
  hour: Range<number>[];
  dayOfMonth: Range<number>[];
  month: Range<(typeof MONTH_NAMES)[number]>[];
  dayOfWeek: Range<(typeof WEEKDAY_NAMES)[number]>[];
  year?: Range<number>[];
}

export const EVERY_WEEKDAY = span(0, 6);

/** A common year and a leap year, which between them hold every date and every neighbour that a date can have. */
export const sampleDays = (): number[] => span(0, 730).map((day) => Date.UTC(2023, 0, 1) + day * DAY);

/** Joins the entries that differ only in the field `name`. */
function join<Name extends string, Entry extends Record<Name, number[]>>(entries: Entry[], name: Name): Entry[] {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) cached(groups, JSON.stringify({ ...entry, [name]: 0 }), () => []).push(entry);
  return [...groups.values()].map((group) => ({
    ...group[0]!,
    [name]: ascending(group.flatMap((entry) => entry[name])),
  }));
}

/** Covers these dates in every year. */
export function daysOn(times: number[], dayOfWeek: number[]): Days[] {
  const dates = times.map((time) => new Date(time));
  const single = dates.map((date) => ({ month: [date.getUTCMonth() + 1], dayOfMonth: [date.getUTCDate()], dayOfWeek }));
  const months = join(single, 'dayOfMonth').map((days) => {
    // A whole month is written as 1 to 31 whatever its length, so that whole months join.
    const length = new Date(Date.UTC(2024, days.month[0]!, 0)).getUTCDate();
    return days.dayOfMonth.length === length ? { ...days, dayOfMonth: span(1, 31) } : days;
  });
  return join(months, 'month');
}

/** Covers the days that lie `shift` days after those of the cron. Temporal needs day and weekday both to match. */
export function daysOf(cron: Cron, shift: number): Days[] {
  return cron.patterns.flatMap(({ days, weekdays = EVERY_WEEKDAY }: DayPattern) => {
    const matching = sampleDays().filter((time) => {
      const date = new Date(time);
      return cron.months.includes(date.getUTCMonth() + 1) && hasDay(days, date);
    });
    return daysOn(
      matching.map((time) => time + shift * DAY),
      ascending(weekdays.map((day) => mod(day + shift, 7))),
    );
  });
}

/** Exactly these times of day, on these days. */
export function calendarsAt(times: number[], days: Days[]): Calendar[] {
  const single = times.map((time) => ({
    hour: [Math.floor(time / HOUR)],
    minute: [Math.floor(time / MINUTE) % 60],
    second: [(time / SECOND) % 60],
  }));
  const clocks = join(join(single, 'minute'), 'hour');
  return days.flatMap((day) => clocks.map((clock) => ({ ...day, ...clock })));
}

export const joinHours = (calendars: Calendar[]): Calendar[] => join(calendars, 'hour');

export function matches(calendar: Calendar, wall: number): boolean {
  const date = new Date(wall);
  return (
    calendar.second.includes(date.getUTCSeconds()) &&
    calendar.minute.includes(date.getUTCMinutes()) &&
    calendar.hour.includes(date.getUTCHours()) &&
    coversDay(calendar, date)
  );
}

/** The wall times that match on the day that begins at `day`. */
export function timesOn(calendar: Calendar, day: number): number[] {
  if (!coversDay(calendar, new Date(day))) return [];
  const minutes = calendar.hour.flatMap((hour) => calendar.minute.map((minute) => day + hour * HOUR + minute * MINUTE));
  return minutes.flatMap((minute) => calendar.second.map((second) => minute + second * SECOND));
}

function coversDay(calendar: Days, date: Date): boolean {
  return (
    calendar.dayOfMonth.includes(date.getUTCDate()) &&
    calendar.month.includes(date.getUTCMonth() + 1) &&
    calendar.dayOfWeek.includes(date.getUTCDay()) &&
    (calendar.year?.includes(date.getUTCFullYear()) ?? true)
  );
}

export function toSpec({ second, minute, hour, dayOfMonth, month, dayOfWeek, year }: Calendar): CalendarSpec {
  const same = (value: number) => value;
  return {
    second: rangesOf(second, same),
    minute: rangesOf(minute, same),
    hour: rangesOf(hour, same),
    dayOfMonth: rangesOf(dayOfMonth, same),
    month: rangesOf(month, (value) => MONTH_NAMES[value - 1]!),
    dayOfWeek: rangesOf(dayOfWeek, (value) => WEEKDAY_NAMES[value]!),
    ...(year && { year: rangesOf(year, same) }),
  };
}

function rangesOf<Unit>(values: number[], name: (value: number) => Unit): Range<Unit>[] {
  const ranges: Range<number>[] = [];
  for (const value of values) {
    const last = ranges.at(-1);
    if (last?.end === value - 1) last.end = value;
    else ranges.push({ start: value, end: value, step: 1 });
  }
  return ranges.map(({ start, end, step }) => ({ start: name(start), end: name(end), step }));
}
