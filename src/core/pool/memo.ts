// What a pool publishes in its memo, so that it can be read with no worker and restored if it is terminated.
import { type Borrower, holdersOf, type Pool, waitersOf } from './pool.js';

const SHOWN_WAITERS = 40;

/** The pool with every holder and only the first waiters. `waiting` counts them all. */
export interface PoolMemo {
  pool: Pool;
  waiting: number;
}

export function memoOf(pool: Pool): PoolMemo {
  const waiters = waitersOf(pool);
  const borrowers: Record<string, Borrower> = {};
  for (const { borrower, claim } of [...holdersOf(pool), ...waiters.slice(0, SHOWN_WAITERS)]) {
    // Without the fields that change on every message, a memo that says nothing new need not be written.
    (borrowers[borrower.chain] ??= { ...borrower, serial: 0, seenAt: 0, handOn: undefined, claims: [] }).claims.push(
      claim,
    );
  }
  const waiting = Object.values(pool.borrowers).reduce((sum, { more }) => sum + more, waiters.length);
  return { pool: { ...pool, serial: undefined, borrowers }, waiting };
}
