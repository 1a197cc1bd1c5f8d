// Fixes a DAG's offsets, so that its dates do not depend on the zone data of whichever process reads them.
import { decodeOffsets, encodeOffsets, HISTORY, type OffsetSource } from './offsets.js';
import { processOffsets } from './process-zones.js';
import type { Interval, Timing, Zoned } from './types.js';
import { ascending, DAY, mod, SECOND } from './units.js';
import { zoneOf } from './zone.js';

/** True of a Plan that has not been deployed, and of all that release 1 stored. */
export const lacksOffsets = ({ timezone, offsets }: Zoned): boolean => timezone !== 'UTC' && offsets === undefined;

/**
 * `next` with the offsets that hold once it replaces `old` at `time`: the old ones for the past, and its own for the
 * future. The process is asked only if neither has any for the zone.
 */
export function pinOffsets<Next extends Timing>(next: Next, old?: Zoned, time = 0): Next {
  if (next.timezone === 'UTC') return next;
  const kept = old?.timezone === next.timezone ? old.offsets : undefined;
  const given = next.offsets ?? kept ?? processOffsets(next.timezone);
  const offsets = kept === undefined ? given : splice(kept, given, time);

  const pinned = { ...next, offsets };
  const { schedule, local = {} } = next;
  const instantOf = (wall: number) => zoneOf(pinned).instantsOf(wall)[0]!;
  if (local.start !== undefined) pinned.start = instantOf(local.start);
  // The end of a day is the moment before the next begins.
  if (local.end !== undefined) pinned.end = instantOf(local.end + 1) - 1;
  if (schedule?.kind === 'every') pinned.schedule = { ...schedule, origin: pinned.start ?? schedule.origin };
  else if (schedule) pinned.schedule = { ...schedule, offsets };
  return pinned;
}

/** Where the two differ, the seam is one more clock change, so every wall time still ticks once. */
function splice(oldText: string, nextText: string, time: number): string {
  if (oldText === nextText) return oldText;
  const [old, next] = [decodeOffsets(oldText), decodeOffsets(nextText)];
  const [first, last] = HISTORY;
  const nearby = [old, next].map((source) => source(time - 4 * DAY, time + 4 * DAY));
  const offsets = ascending(nearby.flatMap(({ offset, shifts }) => [offset, ...shifts.map(({ after }) => after)]));
  // A clock change moves the ticks within its own length of it, and none up to `time` may move.
  const reach = offsets.at(-1)! - offsets[0]!;
  let seam = time - mod(time, SECOND) + SECOND + reach;
  const pastOf = (source: OffsetSource) => JSON.stringify(source(first, seam));
  if (pastOf(old) === pastOf(next)) return nextText;

  // Nor may two changes move the same ticks.
  for (const at of ascending(nearby.flatMap(({ shifts }) => shifts.map((shift) => shift.at)))) {
    if (Math.abs(at - seam) < 2 * reach) seam = at + 2 * reach;
  }
  const [past, future] = [old(first, seam - 1), next(seam, last)];
  const before = past.shifts.at(-1)?.after ?? past.offset;
  const change = before === future.offset ? [] : [{ at: seam, before, after: future.offset }];
  return encodeOffsets({ offset: past.offset, shifts: [...past.shifts, ...change, ...future.shifts] });
}

/** The zone with just enough of its offsets to show the dates of one run. */
export function zoneAround(zoned: Zoned, { start, end }: Interval): Zoned {
  const { timezone, offsets } = zoned;
  if (offsets === undefined) return { timezone };
  const [zone, from] = [zoneOf(zoned), start - DAY];
  return {
    timezone,
    offsets: encodeOffsets({ offset: zone.offsetAt(from - 1), shifts: zone.shifts(from, end + DAY) }),
  };
}
