// A DAG's `start` and `end`.
import type { DateTime } from 'luxon';
import { TempodagError } from '../../base/errors.js';
import { formatDate, parseDate } from '../../timetable/date.js';
import { refuse, type Reader } from './readers.js';

export interface Bound {
  time: number;
  /** Present if the zone's offsets decide `time`. */
  wall?: number;
}

export function bound(side: 'start' | 'end', zone: string): Reader<Bound> {
  return (value) => {
    const [time, wall, elsewhere] = [zone, 'UTC', 'Etc/GMT-1'].map((one) => timeOf(value, side, one));
    // A date that has an offset of its own reads the same in every zone.
    return zone === 'UTC' || wall === elsewhere ? { time: time! } : { time: time!, wall };
  };
}

function timeOf(value: unknown, side: 'start' | 'end', zone: string): number {
  // It may come from another copy of Luxon.
  const given = typeof (value as DateTime | null)?.toJSDate === 'function' ? (value as DateTime).toJSDate() : value;
  if (typeof given !== 'string' && !(given instanceof Date))
    return refuse(value, 'a date', "Write it like '2024-10-01'.");
  const date = parseDate(given, zone);
  if (date.kind === 'latest') return refuse(value, 'a fixed date', "Write it like '2024-10-01'.");
  if (date.kind === 'day') return side === 'start' ? date.start : date.end - 1;
  if (date.times.length === 1) return date.times[0]!;
  const both = date.times.map((time) => `"${formatDate(time, zone)}"`).join(' or ');
  throw new TempodagError('bad_input', `"${String(value)}" happens twice in ${zone}. Write ${both}.`);
}
