// A terminated run says nothing, so a pool asks after the runs that have been silent.
import { HEARTBEAT_TIMEOUT_MS } from '../../protocol/work.js';
import { memoOf } from './memo.js';
import { countStarts, type Pool, waitersOf } from './pool.js';

/** Temporal Cloud bills each audit, so an old lease is asked after less often. A dead holder matters more while others wait. */
const SILENCE_MS = { contended: { least: 5000, most: 120_000 }, calm: { least: 60_000, most: 600_000 } };
/** A lease may go unchecked for this share of its age. */
const SHARE_OF_AGE = 0.25;
/** Waiters hold nothing, and are asked after only so that a dead one does not stay on show. */
const WAITER_SILENCE_MS = 600_000;

export interface Suspect {
  runId: string;
  chain: string;
}

function duesOf(pool: Pool): (Suspect & { at: number; holds: boolean })[] {
  const { least, most } = waitersOf(pool).length > 0 ? SILENCE_MS.contended : SILENCE_MS.calm;
  return Object.keys(memoOf(pool).pool.borrowers).map((chain) => {
    const { runId, seenAt, claims } = pool.borrowers[chain]!;
    const newest = claims.reduce((latest, { heldSince = -Infinity }) => Math.max(latest, heldSince), -Infinity);
    const holds = newest > -Infinity;
    const silence = Math.min(most, Math.max(least, Math.round((seenAt - newest) * SHARE_OF_AGE)));
    return { runId, chain, holds, at: seenAt + (holds ? silence : WAITER_SILENCE_MS) };
  });
}

/** Infinity for an idle pool, which does nothing until it is asked. */
export const nextAudit = (pool: Pool): number =>
  duesOf(pool).reduce((soonest, { at }) => Math.min(soonest, at), Infinity);

/** Every holder is asked after with the first that is due, since that costs no more. */
export const suspectsOf = (pool: Pool, now: number): Suspect[] =>
  duesOf(pool).flatMap(({ runId, chain, at, holds }) => (holds || at <= now ? { runId, chain } : []));

/** The latest pass under a suspect's workflow id. */
export interface LatestPass {
  chain: string;
  startedAt: number;
  closedAt?: number;
}

/** A terminated run's tasks work on until a heartbeat tells them, so its slots are not free at once. */
export function isGone({ chain }: Suspect, latest: LatestPass | undefined, now: number): boolean {
  if (!latest) return true;
  // A pass that another has replaced closed before that one started.
  const closedBy = latest.chain === chain ? latest.closedAt : latest.startedAt;
  return closedBy !== undefined && now - closedBy >= HEARTBEAT_TIMEOUT_MS;
}

/** Frees the slots of the `gone` chains, and leaves the other suspects in peace for a while. */
export function takeAudit(pool: Pool, suspects: Suspect[], gone: string[], now: number): void {
  for (const chain of gone) {
    countStarts(pool, pool.borrowers[chain]?.claims ?? [], now);
    delete pool.borrowers[chain];
  }
  for (const { chain } of suspects) if (pool.borrowers[chain]) pool.borrowers[chain].seenAt = now;
}
