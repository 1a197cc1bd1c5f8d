import type { Plan } from '../../protocol/plan.js';
import { pinOffsets } from '../../timetable/pin.js';
import { processOffsets } from '../../timetable/process-zones.js';
import { MINUTE } from '../../timetable/units.js';

/** New offsets begin this much later, so that the keeper has them by then. If it has not, it puts them off itself. */
const NOTICE_MS = 10 * MINUTE;

/** Gives a compiled Plan this process's offsets for the future, unless `old` has them from newer zone data. */
export function withOffsets(
  plan: Plan,
  old: Pick<Plan, 'timezone' | 'offsets' | 'zoneData'> | undefined,
  now: number,
): Plan {
  if (plan.timezone === 'UTC') return plan;
  const own = process.versions.tz;
  const hasNewer = old?.timezone === plan.timezone && (old.zoneData ?? '') > (own ?? '');
  const future = hasNewer ? { zoneData: old.zoneData } : { zoneData: own, offsets: processOffsets(plan.timezone) };
  return pinOffsets({ ...plan, ...future }, old, now + NOTICE_MS);
}
