// Compiles a rule to a Temporal Schedule that fires at least at every tick from 1970 to 2100, Temporal's last year.
// It is in UTC, so that the server's zone data does not matter.
import {
  type Calendar,
  calendarsAt,
  type CalendarSpec,
  daysOf,
  daysOn,
  EVERY_WEEKDAY,
  joinHours,
  matches,
  sampleDays,
  timesOn,
  toSpec,
} from './calendars.js';
import { parseCron } from './cron.js';
import { LAST_YEAR } from './offsets.js';
import { isTick, ticksOf } from './ticks.js';
import type { TickRule, Zoned } from './types.js';
import { ascending, cached, DAY, mod, SECOND, span } from './units.js';
import { timesOfDay } from './wall-ticks.js';
import { type Zone, zoneOf } from './zone.js';

/** A `ScheduleSpec` of Temporal's client. */
export interface Firings {
  calendars?: CalendarSpec[];
  skip?: CalendarSpec[];
  intervals?: { every: number; offset: number }[];
}

interface Compiled {
  calendars: Calendar[];
  skip: Calendar[];
}

interface Season {
  offsets: number[];
  years: number[];
  days: number[];
}

const END = Date.UTC(LAST_YEAR + 1, 0, 1);
/** From this year on, firings for an offset that is out of season are skipped. Earlier years keep them. */
const TRIMMED_FROM = 2018;

export function firingsOf(rule: TickRule): Firings {
  if (rule.kind === 'every') return { intervals: [{ every: rule.every, offset: mod(rule.origin, rule.every) }] };
  const { calendars, skip } = compile(rule);
  return { calendars: calendars.map(toSpec), ...(skip.length > 0 && { skip: skip.map(toSpec) }) };
}

/** Whether the Schedule of `firingsOf(rule)` fires in the second that holds `time`. */
export function firesAt(rule: TickRule, time: number): boolean {
  const second = time - mod(time, SECOND);
  // The usual case, answered without a look at the zone's whole history.
  if (isTick(rule, second)) return true;
  if (rule.kind === 'every') return false;
  const { calendars, skip } = compile(rule);
  const match = (calendar: Calendar) => matches(calendar, second);
  return calendars.some(match) && !skip.some(match);
}

/** The Schedule's `count`th firing after `time`, or `until` if that comes first. */
export function nthFiring(rule: TickRule, time: number, count: number, until: number): number {
  if (rule.kind === 'every') return Math.min(until, ticksOf(rule).after(time) + (count - 1) * rule.every);
  const { calendars, skip } = compile(rule);
  let left = count;
  for (let day = time - mod(time, DAY); day < until; day += DAY) {
    for (const firing of ascending(calendars.flatMap((calendar) => timesOn(calendar, day)))) {
      const counts = firing > time && !skip.some((calendar) => matches(calendar, firing));
      if (counts && --left === 0) return Math.min(until, firing);
    }
  }
  return until;
}

const RULES_KEPT = 5000;
const compiled = new Map<string, Compiled>();
const seasonsByZone = new WeakMap<Zone, Season[]>();

/** Every tick is a wall time less one of the zone's offsets, so one set of calendars for each offset covers them. */
function compile(rule: Zoned & { cron: string }): Compiled {
  if (compiled.size > RULES_KEPT) compiled.clear();
  return cached(compiled, `${rule.cron} ${rule.timezone} ${rule.offsets}`, () => {
    const [cron, zone] = [parseCron(rule.cron), zoneOf(rule)];
    const offsets = offsetsIn(zone, 0, END);
    const timesUnder = (some: number[]) => some.flatMap((offset) => timesOfDay(cron).map((time) => time - offset));
    const times = ascending(timesUnder(offsets));
    const calendars = [-1, 0, 1].flatMap((shift) => {
      const onThatDay = times.filter((time) => Math.floor(time / DAY) === shift).map((time) => mod(time, DAY));
      return calendarsAt(onThatDay, daysOf(cron, shift));
    });
    if (offsets.length === 1) return { calendars, skip: [] };
    const seasons = seasonsByZone.get(zone) ?? seasonsOf(zone);
    seasonsByZone.set(zone, seasons);
    const skip = seasons.flatMap((season) => {
      const needed = new Set(timesUnder(season.offsets).map((time) => mod(time, DAY)));
      const needless = ascending(times.map((time) => mod(time, DAY))).filter((time) => !needed.has(time));
      const days = daysOn(season.days, EVERY_WEEKDAY).map((day) => ({ ...day, year: season.years }));
      return calendarsAt(needless, days);
    });
    return { calendars: joinHours(calendars), skip };
  });
}

const offsetsIn = (zone: Zone, from: number, to: number): number[] =>
  ascending([zone.offsetAt(from), ...zone.shifts(from, to).map(({ after }) => after)]);

/** Years that have the same offsets share their seasons, so a zone that has given up summer time has no trace of it. */
function seasonsOf(zone: Zone): Season[] {
  const eras = new Map<string, number[]>();
  for (const year of span(TRIMMED_FROM, LAST_YEAR)) {
    cached(eras, offsetsIn(zone, Date.UTC(year, 0, 1), Date.UTC(year + 1, 0, 1)).join(), () => []).push(year);
  }
  return [...eras.values()].flatMap((years) => seasonsIn(zone, years));
}

/** The dates of the year in UTC, grouped by the offsets under which a tick can fall on them in one of these years. */
function seasonsIn(zone: Zone, years: number[]): Season[] {
  const dateOf = (date: Date) => date.getUTCMonth() * 32 + date.getUTCDate();
  const possible = new Map<number, Set<number>>();
  for (const year of years) {
    const [first, end] = [Date.UTC(year, 0, 1), Date.UTC(year + 1, 0, 1)];
    const shifts = zone.shifts(first - DAY, end);
    for (let day = first; day < end; day += DAY) {
      const offsets = cached(possible, dateOf(new Date(day)), () => new Set()).add(zone.offsetAt(day));
      // A tick moved out of a gap keeps the offset from before it.
      for (const { at, before, after } of shifts) {
        if (at < day + DAY && at + Math.max(0, after - before) > day) offsets.add(before).add(after);
      }
    }
  }
  const seasons = new Map<string, Season>();
  for (const day of sampleDays()) {
    // These years may have no leap day.
    const offsets = ascending(possible.get(dateOf(new Date(day))) ?? possible.get(dateOf(new Date(day - DAY)))!);
    cached(seasons, offsets.join(), () => ({ offsets, years, days: [] })).days.push(day);
  }
  return [...seasons.values()];
}
