// Whole days of a lookback reach to the same time on the clocks, where that is further than 24 hours each.
import type { Zoned } from './types.js';
import { DAY } from './units.js';
import { zoneOf } from './zone.js';

/** An open end of a range is no time in any zone. */
const FAR = 1e14;

/** The length of a lookback that spans the time from `from` on. */
export function lookbackFrom(zone: Zoned, from: number, lookback = 0): number {
  if (lookback === 0 || lookback % DAY !== 0 || zone.timezone === 'UTC' || Math.abs(from) > FAR) return lookback;
  const offsets = zoneOf(zone);
  return lookback + Math.max(0, offsets.offsetAt(from) - offsets.offsetAt(from + lookback));
}
