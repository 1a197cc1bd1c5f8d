// One pool's decisions, as pure functions that update it in place. Times are epoch milliseconds.
import type { Message } from '../../protocol/messages.js';
import {
  type Claim,
  type ClaimsMessage,
  compareRanks,
  type Grant,
  type PoolSize,
  type StartedMessage,
  type Terms,
} from '../../protocol/pool.js';
import { FORMAT } from '../../protocol/release.js';
import type { Revival } from '../../protocol/service.js';
import { addStarts, roomAt, type Starts } from './starts.js';
import { handOnOf, isStricter } from './terms.js';
import { RECEIVERS_AT_ONCE } from '../../protocol/outbox.js';

export interface Pool extends PoolSize {
  format: number;
  project: string;
  name: string;
  /** Only with a rate. */
  starts?: Starts[];
  /** The runs that hold a slot or wait for one, by `chain`. */
  borrowers: Record<string, Borrower>;
  /** That of the latest terms. */
  serial?: number;
}

export interface PoolStart extends Revival {
  pool: Pool;
}

export interface Borrower extends Omit<ClaimsMessage, 'claims' | 'reminder'> {
  claims: PoolClaim[];
  /** When it was last known to be open. */
  seenAt: number;
  /** What it was last told. A pool that is revived does not know, and assumes `any`. */
  handOn?: Terms['handOn'];
}

export interface PoolClaim extends Omit<Claim, 'held'> {
  heldSince?: number;
  /** It is among the pool's `starts`. Until then, a lease counts as one that may start at any moment. */
  started?: true;
}

export interface OwnedClaim {
  borrower: Borrower;
  claim: PoolClaim;
}

export type Notice = Grant & { runId: string };

export const newPool = (project: string, name: string, { slots, rate }: PoolSize): Pool => ({
  format: FORMAT,
  project,
  name,
  slots,
  rate,
  borrowers: {},
});

const isHeld = (claim: PoolClaim) => claim.heldSince !== undefined;

const ownedClaims = (pool: Pool): OwnedClaim[] =>
  Object.values(pool.borrowers).flatMap((borrower) => borrower.claims.map((claim) => ({ borrower, claim })));

export const holdersOf = (pool: Pool): OwnedClaim[] => ownedClaims(pool).filter(({ claim }) => isHeld(claim));

export const waitersOf = (pool: Pool): OwnedClaim[] =>
  ownedClaims(pool)
    .filter(({ claim }) => !isHeld(claim))
    .sort((a, b) => compareRanks(a.claim, b.claim));

function noticeOf({ name, slots, rate }: Pool, { runId, chain }: Borrower, claims: PoolClaim[]): Notice {
  return { runId, chain, pool: name, slots, rate, tokens: claims.map(({ token }) => token) };
}

const attemptsOf = ({ attempts = 1 }: PoolClaim): number => attempts;
const mayStart = (claim: PoolClaim): boolean => isHeld(claim) && !claim.started;

/** For leases that a worker has begun, or that have ended with no word of that, and so may have begun just now. */
export function countStarts(pool: Pool, claims: PoolClaim[], now: number): void {
  if (!pool.rate) return;
  for (const claim of claims.filter(mayStart)) {
    claim.started = true;
    pool.starts = addStarts(pool.starts ?? [], pool.rate, attemptsOf(claim), now);
  }
}

function takeStarted(pool: Pool, { runId, token, since }: StartedMessage, now: number): void {
  const claims = Object.values(pool.borrowers).flatMap((borrower) => (borrower.runId === runId ? borrower.claims : []));
  countStarts(
    pool,
    claims.filter((claim) => claim.token === token && claim.since === since),
    now,
  );
}

/** The leases that are out will send no word of their start if the pool had no rate, so they count as begun. */
function resize(pool: Pool, { slots, rate }: PoolSize, now: number): void {
  const hadRate = pool.rate !== undefined;
  Object.assign(pool, { slots, rate, starts: rate && pool.starts });
  if (!hadRate)
    countStarts(
      pool,
      holdersOf(pool).map(({ claim }) => claim),
      now,
    );
}

/**
 * Replaces what a run holds and waits for. A lease that it reports is believed even if this pool never gave it, since
 * a pool that was terminated may have. A reminder is answered with the leases that the run has not heard of.
 */
export function takeClaims(pool: Pool, message: ClaimsMessage, now: number): Notice[] {
  const { claims: listed, reminder, ...sender } = message;
  const before = pool.borrowers[sender.chain];
  if (before && before.serial >= sender.serial) return [];
  const earlier = new Map(before?.claims.map((claim) => [claim.token, claim]));
  const claims = listed.map(({ held, ...claim }): PoolClaim => {
    const { heldSince = held && now, started, task } = earlier.get(claim.token) ?? {};
    const wasHandedOn = held && task !== claim.task;
    return { ...claim, heldSince: wasHandedOn ? now : heldSince, started };
  });
  for (const { token } of listed) earlier.delete(token);
  countStarts(pool, [...earlier.values()], now);
  const borrower = { ...sender, claims, seenAt: now, handOn: before?.handOn };
  if (claims.length > 0) pool.borrowers[sender.chain] = borrower;
  else delete pool.borrowers[sender.chain];
  const unheard = claims.filter((claim, position) => reminder && isHeld(claim) && !listed[position]!.held);
  return unheard.length > 0 ? [noticeOf(pool, borrower, unheard)] : [];
}

/** Gives the notices that a reminder asks for. */
export function takeMessage(pool: Pool, { name, payload }: Message<'pool'>, now: number): Notice[] {
  if (name === 'resize') resize(pool, payload, now);
  if (name === 'started') takeStarted(pool, payload, now);
  return name === 'claims' ? takeClaims(pool, payload, now) : [];
}

/** The claims for which there is a free slot, in order, each with the time from which the rate admits it. */
function servable(pool: Pool, waiters?: OwnedClaim[]): (OwnedClaim & { at: number })[] {
  const { slots, rate, starts = [] } = pool;
  const held = holdersOf(pool).map(({ claim }) => claim);
  if (held.length >= slots) return [];
  let promised = held.filter(mayStart).reduce((sum, claim) => sum + attemptsOf(claim), 0);
  return (waiters ?? waitersOf(pool)).slice(0, slots - held.length).map((owned) => {
    const at = rate ? roomAt(starts, rate, promised, attemptsOf(owned.claim)) : -Infinity;
    promised += attemptsOf(owned.claim);
    return { ...owned, at };
  });
}

/** When the rate next admits a claim that has a free slot. Infinity if time alone changes nothing. */
export const nextGrant = (pool: Pool): number => (pool.rate && servable(pool)[0]?.at) ?? Infinity;

/** Fills the free slots as far as the rate allows. It has one notice for each run that gains a slot, or may now hand on less. */
export function grant(pool: Pool, now: number): Notice[] {
  const served = new Map<Borrower, PoolClaim[]>();
  const waiters = waitersOf(pool);
  for (const { borrower, claim, at } of servable(pool, waiters)) {
    if (at > now) break;
    claim.heldSince = now;
    served.set(borrower, [...(served.get(borrower) ?? []), claim]);
  }
  const holders = holdersOf(pool);
  const notices: Notice[] = [];
  for (const borrower of new Set([...served.keys(), ...holders.map((owned) => owned.borrower)])) {
    const rival = waiters.find((owned) => owned.borrower !== borrower && !isHeld(owned.claim));
    const handOn = handOnOf(pool, holders.length, rival?.claim);
    // The other holders hear once some of these notices have arrived.
    const hasNews = notices.length < RECEIVERS_AT_ONCE && isStricter(handOn, borrower.handOn ?? 'any');
    if (!served.has(borrower) && !hasNews) continue;
    borrower.handOn = handOn;
    // Taken from the clock, it goes on rising when the pool is revived.
    const serial = (pool.serial = Math.max((pool.serial ?? 0) + 1, now * 1000));
    notices.push({ ...noticeOf(pool, borrower, served.get(borrower) ?? []), terms: { serial, handOn } });
  }
  return notices;
}

/** The run has closed, so it needs no more slots. Those that it held before may still be in use for a moment. */
export function undeliverable(pool: Pool, { chain, tokens }: Notice): void {
  const borrower = pool.borrowers[chain];
  if (!borrower) return;
  borrower.claims = borrower.claims.filter((claim) => isHeld(claim) && !tokens.includes(claim.token));
  borrower.more = 0;
  if (borrower.claims.length === 0) delete pool.borrowers[chain];
}
