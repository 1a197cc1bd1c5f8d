// Compiles a rule to a Temporal Schedule that fires at least at every tick from 1970 to 2100, Temporal's last year.
import {
  calendarsAt,
  daysOf,
  daysOn,
  EVERY_WEEKDAY,
  joinHours,
  matches,
  sampleDays,
  timesOn,
  toSpec,
  type Calendar,
  type CalendarSpec,
} from './calendars.js';
import { parseCron, type Cron } from './cron.js';
import { isTick, ticksOf } from './ticks.js';
import type { TickRule } from './types.js';
import { ascending, cached, DAY, HOUR, mod, SECOND, span } from './units.js';
import { timesOfDay } from './wall-ticks.js';
import { zoneOf, type Shift, type Zone } from './zone.js';

/** A `ScheduleSpec` of Temporal's client. */
export interface Firings {
  calendars?: CalendarSpec[];
  skip?: CalendarSpec[];
  intervals?: { every: number; offset: number }[];
  timezone?: string;
}

interface Compiled {
  calendars: Calendar[];
  skip: Calendar[];
  timezone: string;
}

interface Season {
  offsets: number[];
  days: number[];
}

const LAST_YEAR = 2100;
const END = Date.UTC(LAST_YEAR + 1, 0, 1);
/** From this year on, firings for an offset that is out of season are skipped. Earlier years keep them. */
const TRIMMED_FROM = 2018;

export function firingsOf(rule: TickRule): Firings {
  if (rule.kind === 'every') return { intervals: [{ every: rule.every, offset: mod(rule.origin, rule.every) }] };
  const { calendars, skip, timezone } = compile(rule.cron, rule.timezone);
  return { calendars: calendars.map(toSpec), ...(skip.length > 0 && { skip: skip.map(toSpec) }), timezone };
}

/** Whether the Schedule of `firingsOf(rule)` fires in the second that holds `time`. */
export function firesAt(rule: TickRule, time: number): boolean {
  const second = time - mod(time, SECOND);
  // The usual case, answered without a look at the zone's whole history.
  if (isTick(rule, second)) return true;
  if (rule.kind === 'every') return false;
  const { calendars, skip, timezone } = compile(rule.cron, rule.timezone);
  const wall = second + zoneOf(timezone).offsetAt(second);
  const match = (calendar: Calendar) => matches(calendar, wall);
  return calendars.some(match) && !skip.some(match);
}

/** The Schedule's `count`th firing after `time`, or `until` if that comes first. */
export function nthFiring(rule: TickRule, time: number, count: number, until: number): number {
  if (rule.kind === 'every') return Math.min(until, ticksOf(rule).after(time) + (count - 1) * rule.every);
  const { calendars, skip, timezone } = compile(rule.cron, rule.timezone);
  const zone = zoneOf(timezone);
  let left = count;
  for (let day = time - mod(time, DAY) - DAY; day < until + DAY; day += DAY) {
    for (const wall of ascending(calendars.flatMap((calendar) => timesOn(calendar, day)))) {
      // A Schedule that is given a zone has no firing near a clock change.
      const firing = wall - zone.offsetAt(wall - zone.offsetAt(wall));
      const counts = firing > time && !skip.some((calendar) => matches(calendar, wall));
      if (counts && --left === 0) return Math.min(until, firing);
    }
  }
  return until;
}

const compiled = new Map<string, Compiled>();
const seasonsByZone = new Map<Zone, Season[]>();

function compile(text: string, timezone: string): Compiled {
  return cached(compiled, `${text} ${timezone}`, () => {
    const cron = parseCron(text);
    const zone = zoneOf(timezone);
    const shifts = zone.shifts(0, END);
    if (shifts.some((shift) => unsettles(cron, shift))) return inUtc(cron, zone, shifts);
    return { calendars: calendarsAt(timesOfDay(cron), daysOf(cron, 0)), skip: [], timezone };
  });
}

/**
 * Whether Temporal, given the zone, could go wrong at this clock change. It drops a skipped time. Around a repeated
 * hour it may miss firings or add some, and east of Greenwich that begins an hour early. When a gap touches midnight,
 * it mistakes the day of the week.
 */
function unsettles({ hours }: Cron, { at, before, after }: Shift): boolean {
  const from = at + Math.min(before, after) - (after < before && before > 0 ? HOUR : 0);
  const touched = span(Math.floor(from / HOUR), Math.ceil((at + Math.max(before, after)) / HOUR) - 1).map((hour) =>
    mod(hour, 24),
  );
  return touched.some((hour) => hours.includes(hour) || (after > before && (hour === 0 || hour === 23)));
}

/** Every tick is a wall time less one of the zone's offsets, so one set of calendars for each offset covers them. */
function inUtc(cron: Cron, zone: Zone, shifts: Shift[]): Compiled {
  const offsets = ascending(shifts.flatMap(({ before, after }) => [before, after]));
  const timesUnder = (some: number[]) => some.flatMap((offset) => timesOfDay(cron).map((time) => time - offset));
  const times = ascending(timesUnder(offsets));
  const calendars = [-1, 0, 1].flatMap((shift) => {
    const onThatDay = times.filter((time) => Math.floor(time / DAY) === shift).map((time) => mod(time, DAY));
    return calendarsAt(onThatDay, daysOf(cron, shift));
  });
  const skip = cached(seasonsByZone, zone, () => seasonsOf(zone)).flatMap((season) => {
    const needed = new Set(timesUnder(season.offsets).map((time) => mod(time, DAY)));
    const needless = ascending(times.map((time) => mod(time, DAY))).filter((time) => !needed.has(time));
    const days = daysOn(season.days, EVERY_WEEKDAY).map((day) => ({ ...day, year: span(TRIMMED_FROM, LAST_YEAR) }));
    return calendarsAt(needless, days);
  });
  return { calendars: joinHours(calendars), skip, timezone: 'UTC' };
}

/** The dates of the year in UTC, grouped by the offsets under which a tick can fall on them in some year. */
function seasonsOf(zone: Zone): Season[] {
  const dateOf = (date: Date) => date.getUTCMonth() * 32 + date.getUTCDate();
  const possible = new Map<number, Set<number>>();
  for (let day = Date.UTC(TRIMMED_FROM, 0, 1); day < END; day += DAY) {
    // A tick moved out of a gap keeps the offset from before it, and no gap in these years is longer than 3 hours.
    cached(possible, dateOf(new Date(day)), () => new Set())
      .add(zone.offsetAt(day - 3 * HOUR))
      .add(zone.offsetAt(day + DAY));
  }
  const seasons = new Map<string, Season>();
  for (const day of sampleDays()) {
    const offsets = ascending(possible.get(dateOf(new Date(day)))!);
    cached(seasons, offsets.join(), () => ({ offsets, days: [] })).days.push(day);
  }
  return [...seasons.values()];
}
