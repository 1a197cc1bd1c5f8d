import type { MarkOrder } from '../../protocol/mark.js';
import { markOrderOf } from './operator.js';
import type { Request } from '../../protocol/requests.js';
import type { ActiveRun, Ledger } from './state.js';

/** The runs that a request stops, or with `mark`, whose tasks it marks. `ledger` has just taken it in. */
export function stoppedBy(ledger: Ledger, request: Request): { runs: ActiveRun[]; mark?: MarkOrder } {
  if (request.type !== 'cancel' && request.type !== 'cancel_backfill' && request.type !== 'mark') return { runs: [] };
  const mark = request.type === 'mark' && request.tasks.length > 0 ? markOrderOf(request) : undefined;
  const isMarked = ({ stop, orders }: ActiveRun) => !stop && orders.some(({ seq }) => seq === ledger.seq);
  return { runs: ledger.active.filter((active) => (mark ? isMarked(active) : active.stop)), mark };
}
