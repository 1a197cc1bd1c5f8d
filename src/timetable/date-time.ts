import { DateTime, FixedOffsetZone } from 'luxon';
import type { Zoned } from './types.js';
import { MINUTE } from './units.js';
import { zoneOf } from './zone.js';

/** A time as the DAG's clocks showed it. Where this process's zone data says otherwise, its zone is a fixed offset. */
export function toDateTime(time: number, zoned: Zoned): DateTime<true> {
  const named = DateTime.fromMillis(time, { zone: zoned.timezone }) as DateTime<true>;
  if (zoned.offsets === undefined) return named;
  const offset = zoneOf(zoned).offsetAt(time);
  if (Math.round(named.offset * MINUTE) === offset) return named;
  return DateTime.fromMillis(time, { zone: FixedOffsetZone.instance(offset / MINUTE) }) as DateTime<true>;
}
