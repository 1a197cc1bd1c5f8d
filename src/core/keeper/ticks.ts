// Firings of the Temporal Schedule. Those that seem to be a person's are held until the keeper has read the requests.
import { ticksOf } from '../../timetable/ticks.js';
import { PUNCTUAL_MS } from './firing.js';
import { choreTime } from './chores.js';
import { deploy } from './deploy.js';
import type { Deployment } from '../../protocol/deployment.js';
import { answerCounts, doubtSchedule, learnPause } from './pause.js';
import type { TickRequest } from '../../protocol/requests.js';
import { holdFirings, readRequestsBy } from './schedule-requests.js';
import type { Ledger } from './state.js';
import { latestFinished } from './timeline.js';

/** Temporal drops a live firing that is later than this. The keeper has its own timer, so nothing is lost. */
export const CATCHUP_WINDOW_MS = 10_000;
const LIVE_TICKS_KEPT = 30;

export function tick(ledger: Ledger, { cause, time }: TickRequest, now: number): void {
  const { schedule } = ledger;
  if (cause === 'trigger') {
    holdFirings(ledger, { triggers: [time] }, now);
  } else if (
    cause === 'backfill' ||
    schedule.liveTicks.includes(time) ||
    (cause === 'late' && !mayBeLive(ledger, time))
  ) {
    holdFirings(ledger, { ticks: [time] }, now);
  } else {
    // A trigger in the second of a live tick may have no firing of its own, so one read follows such ticks.
    readRequestsBy(ledger, choreTime(ledger, now));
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
  const dateEntry = latestFinished(ledger, time);
  const passedOver = dateEntry && !dateEntry.run && dateEntry.from < (ledger.cursor ?? dateEntry.from);
  const { firingSince, unbroken } = ledger.schedule;
  const fired = time > firingSince || (unbroken !== undefined && time > unbroken.after && time <= unbroken.until);
  return fired && !passedOver;
}

export interface ScheduleStatus {
  /** Also true if there is no Schedule. */
  paused: boolean;
  /** The counts are absent if only a pause was asked about. */
  dropped?: number;
  missed?: number;
  /** What it holds, if that is not what the keeper had when it asked. */
  deployment?: Deployment;
}

export function scheduleChecked(ledger: Ledger, status: ScheduleStatus, now: number): void {
  const { paused, dropped, missed = ledger.schedule.missed, deployment } = status;
  if (deployment && answerCounts(ledger, now)) deploy(ledger, deployment, now);
  const { dag, schedule } = ledger;
  const wasPaused = schedule.pausedSince !== undefined;
  if (!learnPause(ledger, paused, now)) return;
  if (paused !== wasPaused || missed > schedule.missed) schedule.firingSince = now;
  const until = dag.schedule && !paused ? ticksOf(dag.schedule).before(now + 1) : -Infinity;
  if (until > schedule.firingSince) schedule.unbroken = { after: schedule.firingSince, until };
  schedule.missed = missed;
  if (dropped !== undefined && dropped !== schedule.requests.skipped) readRequestsBy(ledger, now);
  const doubtful = schedule.doubtfulTicks.splice(0);
  if (paused && doubtful.length > 0) holdFirings(ledger, { ticks: doubtful }, now);
}
