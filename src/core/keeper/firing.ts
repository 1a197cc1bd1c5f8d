// A firing of the Temporal Schedule does not say whether a clock or a person caused it. Its times are a first guess.
import { firesAt } from '../../timetable/firings.js';
import { isTick } from '../../timetable/ticks.js';
import type { TickRule } from '../../timetable/types.js';
import { SECOND } from '../../timetable/units.js';
import type { TickRequest } from '../../protocol/requests.js';

export const PUNCTUAL_MS = 30_000;
/** A firing that made the window can still wait long to start: a namespace's Schedules share one rate limit. */
const SLOWEST_START_MS = 3_600_000;
const CLOCK_SKEW_MS = 1_000;

export type Firing = TickRequest['cause'] | 'future' | 'extra';

/** `time` is what the firing is for, and `startedAt` is when Temporal started its workflow. */
export function classifyFiring(rule: TickRule | undefined, time: number, startedAt: number): Firing {
  const late = startedAt - time;
  const recent = late >= -CLOCK_SKEW_MS && late <= SLOWEST_START_MS;
  // Some servers leave a trigger its fraction of a second, which no other firing has.
  if (!rule || time % SECOND !== 0 || !firesAt(rule, time)) return recent ? 'trigger' : 'extra';
  // An extra time names no interval, but it may be the only firing of a backfill that Temporal does not drop.
  if (!isTick(rule, time)) return late > PUNCTUAL_MS ? 'backfill' : 'extra';
  if (recent) return late <= PUNCTUAL_MS ? 'live' : 'late';
  return late < 0 ? 'future' : 'backfill';
}
