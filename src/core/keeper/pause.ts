// What the keeper knows of its Temporal Schedule, and when it asks again.
import { pollDelay, type Turn } from './commands.js';
import type { Ledger } from './state.js';

/** A pause through Temporal's CLI takes at most this long to stop scheduled starts. */
const FRESH_MS = 1_000;
const SLOWEST_PAUSED_CHECK_MS = 300_000;

/** Scheduled work goes ahead only on a fresh answer that the Schedule is not paused. */
export function pauseState({ schedule }: Ledger, now: number): 'running' | 'paused' | 'unknown' {
  if (schedule.pausedSince !== undefined) return 'paused';
  return now - schedule.checkedAt <= FRESH_MS ? 'running' : 'unknown';
}

/** Asks at once, or less and less often during a pause. */
export function schedulePauseCheck(ledger: Ledger, turn: Turn): void {
  const { checkedAt, pausedSince } = ledger.schedule;
  const wait = pausedSince === undefined ? 0 : pollDelay(checkedAt - pausedSince, SLOWEST_PAUSED_CHECK_MS);
  checkAt(ledger, turn, checkedAt + wait);
}

export function recheckIfAsked(ledger: Ledger, turn: Turn): void {
  const { recheckAt } = ledger.schedule;
  if (recheckAt !== undefined) checkAt(ledger, turn, recheckAt);
}

export function checkAt(ledger: Ledger, turn: Turn, time: number): void {
  if (time > turn.now) return turn.wakeBy(time);
  if (ledger.busy.checkingSince !== undefined) return;
  ledger.busy.checkingSince = turn.now;
  const { schedule, expected, provisional } = ledger;
  const isDoubted = (schedule.recheckAt ?? Infinity) <= turn.now;
  if (isDoubted) delete schedule.recheckAt;
  const onlyPause = !isDoubted && !expected && !provisional && schedule.pausedSince === undefined;
  turn.commands.push({ type: 'check_schedule', onlyPause });
}

/** Forgets what is known, along with the answer to a check that is already on its way. */
export function doubtSchedule({ schedule }: Ledger, now: number): void {
  schedule.checkedAt = 0;
  schedule.recheckAt = now;
}

const OLDEST_ANSWER_MS = 30_000;

/** Whether the answer to the check that is under way is recent, and nothing has put it in doubt. */
export const answerCounts = ({ schedule, busy }: Ledger, now: number): boolean =>
  now - (busy.checkingSince ?? 0) <= OLDEST_ANSWER_MS &&
  !(schedule.checkedAt === 0 && (schedule.recheckAt ?? Infinity) <= now);

/** Takes the answer to a check. False if it is too old to use, and another follows. */
export function learnPause(ledger: Ledger, paused: boolean, now: number): boolean {
  const { schedule, busy } = ledger;
  const counts = answerCounts(ledger, now);
  delete busy.checkingSince;
  if (!counts) {
    doubtSchedule(ledger, now);
    return false;
  }
  schedule.checkedAt = now;
  if (!paused && schedule.pausedSince !== undefined) schedule.interruptedAt = now;
  schedule.pausedSince = paused ? (schedule.pausedSince ?? now) : undefined;
  schedule.interrupted ||= paused;
  return true;
}
