import type { DateTime } from 'luxon';
import { useEffect, useState } from 'react';
import { toDateTime } from '../../../timetable/date-time.js';
import type { Zoned } from '../../../timetable/types.js';
import { cached } from '../../../timetable/units.js';
import { serverNow } from '../../../base/clock.js';
import { usePreference } from './preferences.js';

/** A logical date is shown by the offsets of its DAG or run, which the browser's zone data may not share. */
export type Zone = string | Zoned;

const zoned = (zone: Zone): Zoned => (typeof zone === 'string' ? { timezone: zone } : zone);
export const zoneName = (zone: Zone): string => zoned(zone).timezone;

/** The zone that a DAG's times are shown in. */
export function useZone<Given extends Zone>(dagZone: Given): Given | 'UTC' {
  return usePreference('zone')[0] === 'utc' ? 'UTC' : dagZone;
}

export const inZone = (time: string, zone: Zone): DateTime => toDateTime(Date.parse(time), zoned(zone)).setLocale('en');

/** An overview shows the same few dates hundreds of times. */
const formatted = new Map<string, string>();
const MOST_FORMATTED = 10_000;

/** As short as it can be: midnight is a bare day, and zero seconds are left out. */
export function formatDate(time: string, zone: Zone): string {
  const { timezone, offsets } = zoned(zone);
  if (formatted.size > MOST_FORMATTED) formatted.clear();
  return cached(formatted, `${time} ${timezone} ${offsets}`, () => shortestDate(time, zone));
}

function shortestDate(time: string, zone: Zone): string {
  const date = inZone(time, zone);
  const offset = offsetIfRepeated(date);
  if (date.second || date.millisecond) return date.toFormat('yyyy-MM-dd HH:mm:ss') + offset;
  return date.toFormat(date.hour || date.minute || offset ? 'yyyy-MM-dd HH:mm' : 'yyyy-MM-dd') + offset;
}

/** The clocks show some times twice, and only the offset tells those apart. */
export const offsetIfRepeated = (date: DateTime): string =>
  date.getPossibleOffsets().length > 1 ? date.toFormat('ZZ') : '';

/** As a person would type one logical date. Midnight keeps its time, since a bare day means all of that day. */
export function formatInput(time: string, zone: Zone): string {
  const date = inZone(time, zone);
  if (date.millisecond) return time;
  return date.toFormat(date.second ? 'yyyy-MM-dd HH:mm:ss' : 'yyyy-MM-dd HH:mm') + offsetIfRepeated(date);
}

export function formatMoment(time: string, zone: Zone): string {
  const date = inZone(time, zone);
  return date.toFormat('yyyy-MM-dd HH:mm:ss') + offsetIfRepeated(date);
}

export function formatSpan(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  return parts
    .slice(first, first + 2)
    .filter(([amount]) => amount > 0)
    .map((part) => part.join(''))
    .join(' ');
}

export function formatRelative(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  if (Math.abs(ahead) < 60_000) return ahead > 0 ? 'in under a minute' : 'just now';
  const span = formatSpan(Math.round(Math.abs(ahead) / 60_000) * 60_000);
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}

/** How long something has taken, or took. */
export function elapsed({ startedAt, endedAt }: { startedAt?: string; endedAt?: string }, now: number) {
  return startedAt === undefined ? undefined : (endedAt ? Date.parse(endedAt) : now) - Date.parse(startedAt);
}

/** The time, renewed every so many milliseconds; never, if that is false. */
export function useNow(every: number | false): number {
  const [now, setNow] = useState(serverNow);
  useEffect(() => {
    if (!every) return;
    setNow(serverNow());
    const timer = setInterval(() => setNow(serverNow()), every);
    return () => clearInterval(timer);
  }, [every]);
  return now;
}

/** A bare day, which stands for all of that day in the DAG's zone. */
export const isDay = (text: string): boolean => /^\d{4}-\d\d-\d\d$/.test(text);
