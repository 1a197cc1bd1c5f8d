// Work that no run waits for: the look at open runs, the read that follows a live tick, and the ledger's copy.
import { mod } from '../../timetable/units.js';
import type { Ledger } from './state.js';

const BETWEEN_CHORES_MS = 5_000;

/**
 * When to do what can wait for `wait`: then, or up to 5 seconds sooner. Chores that arise together so share one timer.
 * The times count from the keeper's birth, so that different keepers do not all wake at once.
 */
export function choreTime({ bornAt = 0 }: Ledger, now: number, wait = 2 * BETWEEN_CHORES_MS): number {
  return now + wait - mod(now + wait - bornAt, BETWEEN_CHORES_MS);
}
