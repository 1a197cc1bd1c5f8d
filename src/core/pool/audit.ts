// A terminated run says nothing, so a pool asks after the runs that have been silent.
import { HEARTBEAT_TIMEOUT_MS } from '../../protocol/work.js';
import { memoOf } from './memo.js';
import { holdersOf, lineOf, type Pool } from './pool.js';

/** A dead holder matters more while others wait. */
const SILENCE_MS = { contended: 5000, calm: 60_000 };
/** Waiters hold nothing, and are asked after only so that a dead one does not stay on show. */
const WAITER_SILENCE_MS = 600_000;

export interface Suspect {
  runId: string;
  chain: string;
}

function duesOf(pool: Pool): (Suspect & { at: number })[] {
  const silence = lineOf(pool).length > 0 ? SILENCE_MS.contended : SILENCE_MS.calm;
  const holding = new Set(holdersOf(pool).map(({ borrower }) => borrower.chain));
  return Object.keys(memoOf(pool).pool.borrowers).map((chain) => {
    const { runId, seenAt } = pool.borrowers[chain]!;
    return { runId, chain, at: seenAt + (holding.has(chain) ? silence : WAITER_SILENCE_MS) };
  });
}

/** Infinity for an idle pool, which does nothing until it is asked. */
export const nextAudit = (pool: Pool): number =>
  duesOf(pool).reduce((soonest, { at }) => Math.min(soonest, at), Infinity);

export const suspectsOf = (pool: Pool, now: number): Suspect[] =>
  duesOf(pool).flatMap(({ runId, chain, at }) => (at <= now ? { runId, chain } : []));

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
  for (const chain of gone) delete pool.borrowers[chain];
  for (const { chain } of suspects) if (pool.borrowers[chain]) pool.borrowers[chain].seenAt = now;
}
