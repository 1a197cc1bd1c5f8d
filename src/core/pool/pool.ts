// One pool's decisions, as pure functions that update it in place. Times are epoch milliseconds.
import type { Message } from '../../protocol/messages.js';
import type { Claim, ClaimsMessage, Grant } from '../../protocol/pool.js';
import { FORMAT } from '../../protocol/release.js';
import type { Revival } from '../../protocol/service.js';

export interface Pool {
  format: number;
  project: string;
  name: string;
  slots: number;
  /** The runs that hold a slot or wait for one, by `chain`. */
  borrowers: Record<string, Borrower>;
}

export interface PoolStart extends Revival {
  pool: Pool;
}

export interface Borrower extends Omit<ClaimsMessage, 'claims' | 'reminder'> {
  claims: PoolClaim[];
  /** When it was last known to be open. */
  seenAt: number;
}

export interface PoolClaim extends Omit<Claim, 'held'> {
  heldSince?: number;
}

export interface OwnedClaim {
  borrower: Borrower;
  claim: PoolClaim;
}

export type Notice = Grant & { runId: string };

export const newPool = (project: string, name: string, slots: number): Pool => ({
  format: FORMAT,
  project,
  name,
  slots,
  borrowers: {},
});

const isHeld = (claim: PoolClaim) => claim.heldSince !== undefined;

const ownedClaims = (pool: Pool): OwnedClaim[] =>
  Object.values(pool.borrowers).flatMap((borrower) => borrower.claims.map((claim) => ({ borrower, claim })));

export const holdersOf = (pool: Pool): OwnedClaim[] => ownedClaims(pool).filter(({ claim }) => isHeld(claim));

/** Higher priority first, then the one that has been ready longest. */
export const lineOf = (pool: Pool): OwnedClaim[] =>
  ownedClaims(pool)
    .filter(({ claim }) => !isHeld(claim))
    .sort((a, b) => b.claim.priority - a.claim.priority || a.claim.since - b.claim.since);

function noticeOf({ name, slots }: Pool, { runId, chain }: Borrower, claims: PoolClaim[]): Notice {
  return { runId, chain, pool: name, slots, tokens: claims.map(({ token }) => token) };
}

/**
 * Replaces what a run holds and waits for. A lease that it reports is believed even if this pool never gave it, since
 * a pool that was terminated may have. A reminder is answered with the leases that the run has not heard of.
 */
export function takeClaims(pool: Pool, message: ClaimsMessage, now: number): Notice[] {
  const { claims: listed, reminder, ...sender } = message;
  const before = pool.borrowers[sender.chain];
  if (before && before.serial >= sender.serial) return [];
  const leases = new Map(before?.claims.map(({ token, heldSince }) => [token, heldSince]));
  const claims = listed.map(({ held, ...claim }) => ({
    ...claim,
    heldSince: leases.get(claim.token) ?? (held && now),
  }));
  const borrower = { ...sender, claims, seenAt: now };
  if (claims.length > 0) pool.borrowers[sender.chain] = borrower;
  else delete pool.borrowers[sender.chain];
  const unheard = claims.filter((claim, position) => reminder && isHeld(claim) && !listed[position]!.held);
  return unheard.length > 0 ? [noticeOf(pool, borrower, unheard)] : [];
}

/** Gives the notices that a reminder asks for. */
export function takeMessage(pool: Pool, { name, payload }: Message<'pool'>, now: number): Notice[] {
  if (name === 'resize') pool.slots = payload;
  return name === 'claims' ? takeClaims(pool, payload, now) : [];
}

/** Fills the free slots, with one notice for each run. */
export function grant(pool: Pool, now: number): Notice[] {
  const free = pool.slots - holdersOf(pool).length;
  if (free <= 0) return [];
  const served = new Map<Borrower, PoolClaim[]>();
  for (const { borrower, claim } of lineOf(pool).slice(0, free)) {
    claim.heldSince = now;
    served.set(borrower, [...(served.get(borrower) ?? []), claim]);
  }
  return [...served].map(([borrower, claims]) => noticeOf(pool, borrower, claims));
}

/** The run has closed, so it needs no more slots. Those that it held before may still be in use for a moment. */
export function undeliverable(pool: Pool, { chain, tokens }: Notice): void {
  const borrower = pool.borrowers[chain];
  if (!borrower) return;
  borrower.claims = borrower.claims.filter((claim) => isHeld(claim) && !tokens.includes(claim.token));
  borrower.more = 0;
  if (borrower.claims.length === 0) delete pool.borrowers[chain];
}
