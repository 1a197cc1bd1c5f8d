// What a backfill's own counts do not say, since it depends on the rest of the ledger.
import { serverNow } from '../../base/clock.js';
import {
  apply,
  type Backfill,
  countAll,
  type Entry,
  type Ledger,
  queuedEntries,
  runsIn,
  stateOf,
} from '../../core/keeper/index.js';
import type { Dates } from '../../protocol/requests.js';
import type { BackfillReport } from '../types.js';

/** Of a ledger that the backfill has just been tried on. What it runs again is queued by now. */
export function countKeptFailed(ledger: Ledger, dates: Dates): number {
  const unmended = runsIn(ledger, dates).filter(({ run }) => ['failed', 'cancelled'].includes(stateOf(run)));
  return countAll(ledger, unmended);
}

/** Tries the cancel on a copy, so that the answer is the keeper's own. */
export function countShared(ledger: Ledger, { id, endedAt, cancelled }: Backfill): BackfillReport['shared'] {
  if (endedAt !== undefined || cancelled) return undefined;
  const after = structuredClone(ledger);
  apply(after, { type: 'cancel_backfill', backfillId: id }, serverNow());
  const own = ledger.active.filter(({ backfills }) => backfills.includes(id)).map(({ slot }) => slot.from);
  const isQueued = ({ run }: Entry) => stateOf(run) === 'queued';
  const waiting = queuedEntries(ledger).filter(
    (entry) => isQueued(entry) && entry.run?.demand?.backfills?.includes(id),
  );
  const queued = countAll(after, waiting.flatMap((entry) => runsIn(after, entry)).filter(isQueued));
  const running = after.active.filter(({ slot, stop }) => own.includes(slot.from) && !stop).length;
  return queued + running > 0 ? { queued, running } : undefined;
}
