// Firings of the Temporal Schedule, which do not say whether a clock or a person caused them.
import { firesAt } from '../timetable/firings.js';
import { isTick, ticksOf } from '../timetable/ticks.js';
import type { TickRule } from '../timetable/types.js';
import { addBackfill, extendBackfill } from './backfill.js';
import { learnDropped } from './dropped-ticks.js';
import { trigger } from './operator.js';
import { doubtSchedule, learnPause, recheckBy } from './pause.js';
import type { TickRequest } from './requests.js';
import type { Ledger } from './state.js';
import { finished, finishedBefore, latestFinished } from './timeline.js';

/** Temporal drops a live firing that is later than this. The keeper has its own timer, so nothing is lost. */
export const CATCHUP_WINDOW_MS = 10_000;
const PUNCTUAL_MS = 30_000;
/** A firing that made the window can still wait long to start: a namespace's Schedules share one rate limit. */
const SLOWEST_START_MS = 3_600_000;
const LIVE_TICKS_KEPT = 30;
const CLOCK_SKEW_MS = 1_000;
/** Backfilled ticks that come closer together than this belong to one backfill. */
const SAME_BACKFILL_MS = 5_000;

export type Firing = TickRequest['cause'] | 'future' | 'extra';

/** `time` is what the firing is for, and `startedAt` is when Temporal started its workflow. */
export function classifyFiring(rule: TickRule | undefined, time: number, startedAt: number): Firing {
  const late = startedAt - time;
  const recent = late >= -CLOCK_SKEW_MS && late <= SLOWEST_START_MS;
  if (!rule || !firesAt(rule, time)) return recent ? 'trigger' : 'extra';
  if (!isTick(rule, time)) return 'extra';
  if (recent) return late <= PUNCTUAL_MS ? 'live' : 'late';
  return late < 0 ? 'future' : 'backfill';
}

export function tick(ledger: Ledger, { cause, time }: TickRequest, now: number): void {
  const { schedule } = ledger;
  if (cause === 'trigger') {
    trigger(ledger, { type: 'trigger', moment: time }, now);
  } else if (
    cause === 'backfill' ||
    schedule.liveTicks.includes(time) ||
    (cause === 'late' && !mayBeLive(ledger, time))
  ) {
    backfillTick(ledger, time, now);
  } else {
    schedule.liveTicks.push(time);
    for (const forgotten of schedule.liveTicks.splice(0, schedule.liveTicks.length - LIVE_TICKS_KEPT)) {
      schedule.firingSince = Math.max(schedule.firingSince, forgotten);
      schedule.unbroken &&= { ...schedule.unbroken, after: Math.max(schedule.unbroken.after, forgotten) };
    }
    if (schedule.pausedSince === undefined) return;
    // The next check says nothing of a tick that has waited for a worker: the pause may have ended and begun again.
    if (time > schedule.pausedSince && now - time <= 2 * PUNCTUAL_MS) schedule.doubtfulTicks.push(time);
    doubtSchedule(ledger, now);
  }
}

/** Whether the Schedule was to fire by itself at `time`, and its interval has not been passed over. */
function mayBeLive(ledger: Ledger, time: number): boolean {
  const slot = latestFinished(ledger, time);
  const passedOver = slot && !slot.run && slot.from < (ledger.cursor ?? slot.from);
  const { firingSince, unbroken } = ledger.schedule;
  const fired = time > firingSince || (unbroken !== undefined && time > unbroken.after && time <= unbroken.until);
  return fired && !passedOver;
}

/** A tick names the intervals that end after the tick before it, and by this one. */
function backfillTick(ledger: Ledger, time: number, now: number): void {
  const { dag, schedule } = ledger;
  if (!dag.schedule) return;
  schedule.backfilledTick = time;
  recheckBy(ledger, now + 1_000);
  const from = finishedBefore(ledger, ticksOf(dag.schedule).before(time));
  const entries = finished(ledger, now, { from, to: finishedBefore(ledger, time) });
  if (entries.length === 0) return;
  const id = `temporal-${now.toString(36)}`;
  const backfill =
    ledger.backfills.findLast(({ lastTickAt = -Infinity }) => now - lastTickAt < SAME_BACKFILL_MS) ??
    addBackfill(ledger, { id, reprocess: 'all', reverse: false }, now);
  backfill.lastTickAt = now;
  // The rest of a cancelled backfill is still coming from Temporal.
  if (!backfill.cancelled) extendBackfill(ledger, backfill, entries, now);
}

export interface ScheduleStatus {
  /** Also true if there is no Schedule. */
  paused: boolean;
  dropped: number;
  missed: number;
}

export function scheduleChecked(ledger: Ledger, { paused, dropped, missed }: ScheduleStatus, now: number): void {
  const { dag, schedule } = ledger;
  const wasPaused = schedule.pausedSince !== undefined;
  if (!learnPause(ledger, paused, now)) return;
  if (paused !== wasPaused || missed > schedule.missed) schedule.firingSince = now;
  const until = dag.schedule && !paused ? ticksOf(dag.schedule).before(now + 1) : -Infinity;
  if (until > schedule.firingSince) schedule.unbroken = { after: schedule.firingSince, until };
  schedule.missed = missed;
  learnDropped(ledger, dropped, now);
  for (const time of schedule.doubtfulTicks.splice(0)) if (paused) backfillTick(ledger, time, now);
}
