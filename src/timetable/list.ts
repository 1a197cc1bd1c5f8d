import { parseDate } from './date.js';
import { intervalsFrom, latestFinished, toIso } from './intervals.js';
import type { IsoInterval, Timing } from './types.js';

/** Up to `count` intervals of a schedule that begin at or after `from`, which is now by default. */
export function listIntervals(
  timing: Omit<Timing, 'id'>,
  { from, count }: { from?: string | Date; count: number },
): IsoInterval[] {
  const { schedule, start, end } = timing;
  const date = parseDate(from ?? new Date(), timing);
  const found: IsoInterval[] = [];
  if (!schedule || start === undefined) return found;
  const first =
    date.kind === 'latest'
      ? latestFinished(schedule, Date.now()).start
      : date.kind === 'day'
        ? date.start
        : date.times[0]!;
  for (const interval of intervalsFrom({ schedule, start, end }, first))
    if (found.push(toIso(interval)) >= count) break;
  return found;
}
