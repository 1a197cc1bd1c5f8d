// What the keeper knows of its Temporal Schedule, and when it asks again.
import { patience, type Turn } from './commands.js';
import type { Ledger } from './state.js';

/** A pause through Temporal's CLI takes at most this long to stop scheduled starts. */
const FRESH_MS = 1_000;
const SLOWEST_PAUSED_CHECK_MS = 300_000;

/** Whether scheduled work may go ahead now. When that is not known, it asks, and says no for the time being. */
export function isUnpaused(ledger: Ledger, turn: Turn): boolean {
  const { checkedAt, pausedSince } = ledger.schedule;
  if (pausedSince === undefined && turn.now - checkedAt <= FRESH_MS) return true;
  const wait = pausedSince === undefined ? 0 : patience(checkedAt - pausedSince, SLOWEST_PAUSED_CHECK_MS);
  if (turn.reached(checkedAt + wait)) check(ledger, turn);
  return false;
}

export function recheckIfAsked(ledger: Ledger, turn: Turn): void {
  const { recheckAt } = ledger.schedule;
  if (recheckAt !== undefined && turn.reached(recheckAt)) check(ledger, turn);
}

function check(ledger: Ledger, turn: Turn): void {
  if (ledger.busy.checkingSince !== undefined) return;
  ledger.busy.checkingSince = turn.now;
  if ((ledger.schedule.recheckAt ?? Infinity) <= turn.now) delete ledger.schedule.recheckAt;
  turn.commands.push({ type: 'check_schedule' });
}

/** Forgets what is known, along with the answer to a check that is already on its way. */
export function doubtSchedule({ schedule }: Ledger, now: number): void {
  schedule.checkedAt = 0;
  schedule.recheckAt = now;
}

const STALE_ANSWER_MS = 30_000;

/** Takes the answer to a check. False if it is too old to use, and another follows. */
export function learnPause(ledger: Ledger, paused: boolean, now: number): boolean {
  const { schedule, busy } = ledger;
  const askedAt = busy.checkingSince ?? 0;
  delete busy.checkingSince;
  if (now - askedAt > STALE_ANSWER_MS) doubtSchedule(ledger, now);
  if (schedule.checkedAt === 0 && (schedule.recheckAt ?? Infinity) <= now) return false;
  schedule.checkedAt = now;
  schedule.pausedSince = paused ? (schedule.pausedSince ?? now) : undefined;
  schedule.interrupted ||= paused;
  return true;
}
