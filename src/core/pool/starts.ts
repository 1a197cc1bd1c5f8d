// The recent starts that count towards a pool's rate, oldest first.
import type { Rate } from '../../timetable/types.js';

export interface Starts {
  at: number;
  count: number;
}

/** Starts within one such part of the rate's span share an entry, with the later time. That bounds the list. */
const PARTS = 30;

export function addStarts(starts: Starts[], { per }: Rate, count: number, now: number): Starts[] {
  const recent = starts.filter(({ at }) => at + per > now);
  const partOf = (time: number) => Math.floor((time * PARTS) / per);
  const merged = recent.length > 0 && partOf(recent.at(-1)!.at) === partOf(now) ? recent.pop()!.count : 0;
  return [...recent, { at: now, count: count + merged }];
}

/** From when `wanted` more would fit, beside the `promised` that may start at any moment. Infinity until those have. */
export function roomAt(starts: Starts[], { count, per }: Rate, promised: number, wanted: number): number {
  // A batch that was formed under a higher rate goes alone.
  let room = count - promised - Math.min(wanted, count);
  if (room < 0) return Infinity;
  const blocking = starts.findLast((entry) => (room -= entry.count) < 0);
  return blocking ? blocking.at + per : -Infinity;
}
