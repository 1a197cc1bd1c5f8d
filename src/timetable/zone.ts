import { decodeOffsets, type OffsetSource, type Shift, type Stretch } from './offsets.js';
import { processSource } from './process-zones.js';
import type { Zoned } from './types.js';
import { ascending, cached, DAY, span } from './units.js';

// A "wall" time is what the zone's clocks show, written as the epoch milliseconds of the same reading in UTC.

export const CHUNK = 64 * DAY;

/** A zone's offsets. Clock changes are found once for each stretch of time, and kept. */
export class Zone {
  private readonly chunks = new Map<number, Stretch>();

  constructor(private readonly source: OffsetSource) {}

  offsetAt(time: number): number {
    const { offset, shifts } = this.chunk(Math.floor(time / CHUNK));
    return shifts.findLast((shift) => shift.at <= time)?.after ?? offset;
  }

  /** The clock changes from `from` to `to`, both included. */
  shifts(from: number, to: number): Shift[] {
    return span(Math.floor((from - 1) / CHUNK), Math.floor(to / CHUNK))
      .flatMap((index) => this.chunk(index).shifts)
      .filter(({ at }) => at >= from && at <= to);
  }

  /** When the clocks show `wall`: twice in a repeated hour. A skipped time moves later by the length of the gap. */
  instantsOf(wall: number): number[] {
    const shifts = this.shifts(wall - DAY, wall + DAY);
    const gap = shifts.find(({ at, before, after }) => wall >= at + before && wall < at + after);
    if (gap) return [wall - gap.before];
    const offsets = [this.offsetAt(wall - DAY), ...shifts.map(({ after }) => after)];
    return ascending(offsets.map((offset) => wall - offset).filter((time) => time + this.offsetAt(time) === wall));
  }

  private chunk(index: number): Stretch {
    return cached(this.chunks, index, () => this.source(index * CHUNK, (index + 1) * CHUNK));
  }
}

const ZONES_KEPT = 1000;
const zones = new Map<string, Zone>();

/** A bare name, or a zone with no offsets, is read from this process's zone data. */
export function zoneOf(zone: string | Zoned): Zone {
  const { timezone, offsets }: Zoned = typeof zone === 'string' ? { timezone: zone } : zone;
  // Each run near a clock change has offsets of its own.
  if (zones.size > ZONES_KEPT) zones.clear();
  return cached(
    zones,
    offsets ?? `/${timezone}`,
    () => new Zone(offsets === undefined ? processSource(timezone) : decodeOffsets(offsets)),
  );
}
