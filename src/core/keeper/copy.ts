// What a keeper makes of copying its ledger to the store, and of finding it again.
import { forgetInFlight } from './active.js';
import { memoOf, type PackedLedger, unpackLedger } from './memo.js';
import { migrateLedger } from './migrate.js';
import type { Ledger } from './state.js';
import { warn } from './warnings.js';

/** It is empty if there was nothing to copy. */
export interface CopyResult {
  store?: string;
  failure?: string;
}

const NO_COPY = 'The ledger could not be copied to the store, which is tried each minute.';

/** The part of a ledger whose change needs a new copy. A restored keeper learns of its Schedule and store afresh. */
export function worthCopying(ledger: Ledger): Omit<PackedLedger, 'schedule' | 'store'> {
  const { schedule, store, ...rest } = memoOf(ledger);
  return rest;
}

export function copied(ledger: Ledger, { store, failure }: CopyResult, now: number): void {
  ledger.store = store ?? ledger.store;
  const others = ledger.warnings.filter(({ message }) => !message.startsWith(NO_COPY));
  if (failure === undefined) ledger.warnings = others;
  else if (others.length === ledger.warnings.length) warn(ledger, { message: `${NO_COPY} ${failure}`, at: now });
}

/** Puts the ledger that was found in the place of the one that stood in for it. With none, that one stays. */
export function takeFound(ledger: Ledger, found: PackedLedger | undefined): void {
  if (found) {
    for (const key of Object.keys(ledger)) delete ledger[key as keyof Ledger];
    Object.assign(ledger, unpackLedger(migrateLedger(found)));
    forgetInFlight(ledger);
  }
  delete ledger.restoring;
}
