// What a backfill's own counts do not say, since it depends on the rest of the ledger.
import { serverNow } from '../../base/clock.js';
import {
  apply,
  type Backfill,
  backfillsOf,
  countAll,
  type Entry,
  type Ledger,
  queuedEntries,
  runsIn,
  shareOf,
  stateOf,
} from '../../core/keeper/index.js';
import type { Dates } from '../../protocol/requests.js';
import type { BackfillReport } from '../types/index.js';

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
  const shares = new Map(ledger.active.map((active) => [active.slot.from, shareOf(active, id)]));
  const isQueued = ({ run }: Entry) => stateOf(run) === 'queued';
  const waiting = queuedEntries(ledger).filter(
    (entry) => isQueued(entry) && backfillsOf(entry.run?.demand).includes(id),
  );
  const queued = countAll(after, waiting.flatMap((entry) => runsIn(after, entry)).filter(isQueued));
  const running = after.active.reduce((sum, { slot, stop }) => sum + (stop ? 0 : (shares.get(slot.from) ?? 0)), 0);
  return queued + running > 0 ? { queued, running } : undefined;
}
