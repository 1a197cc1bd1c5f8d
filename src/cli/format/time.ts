import { Duration } from 'luxon';
import { serverNow } from '../../base/clock.js';
import type { IsoInterval, RunSummary } from '../../protocol/report.js';
import { formatDate, formatDay } from '../../timetable/date.js';
import type { Zoned } from '../../timetable/types.js';

/** A date as it can be typed back. Midnight is left out if `interval` fills that day, since no other run starts on it. */
export function showDate(iso: string, zone: string | Zoned, interval?: IsoInterval): string {
  const date = formatDate(Date.parse(iso), zone);
  const fillsDay = interval?.start === iso && formatDay(Date.parse(interval.end), zone) > date;
  return fillsDay ? date.replace(/ 00:00$/, '') : date;
}

export const runDate = (run: RunSummary): string => showDate(run.logicalDate, run, run.interval);

export function showInterval({ start, end }: IsoInterval, zone: string | Zoned): string {
  return start === end ? showDate(start, zone) : `${showDate(start, zone)} to ${showDate(end, zone)}`;
}

/** Rounded to what a person cares about: `0.3s`, `42s`, `5m 12s`, `3d 4h`. */
export function showDuration(ms: number): string {
  if (ms < 9950) return `${(Math.max(ms, 0) / 1000).toFixed(1)}s`;
  const { days, hours, minutes, seconds } = Duration.fromMillis(Math.round(ms / 1000) * 1000).shiftTo(
    'days',
    'hours',
    'minutes',
    'seconds',
  );
  const parts = [`${days}d`, `${hours}h`, `${minutes}m`, `${seconds}s`];
  const first = parts.findIndex((part) => !part.startsWith('0'));
  return parts
    .slice(first, first + 2)
    .filter((part) => !part.startsWith('0'))
    .join(' ');
}

/** How long something took, or has taken so far. */
export function took({ startedAt, endedAt }: { startedAt?: string; endedAt?: string }): string | undefined {
  return startedAt && showDuration((endedAt ? Date.parse(endedAt) : serverNow()) - Date.parse(startedAt));
}

export function fromNow(iso: string | undefined): string | undefined {
  if (iso === undefined) return undefined;
  const ahead = Date.parse(iso) - serverNow();
  if (Math.abs(ahead) < 10_000) return 'now';
  return ahead > 0 ? `in ${showDuration(ahead)}` : `${showDuration(-ahead)} ago`;
}
