import { type Request, REQUEST_SIGNAL } from '../../protocol/requests.js';
import { type OrdersMessage, RUN_SIGNALS } from '../../protocol/run.js';
import type { KeeperWorkflow } from './keeper.js';
import { findRun } from './run.js';
import { throughJson } from './server.js';
import { splitName } from '../../core/run/index.js';
import { openKeeper, successorOf, takeSignal, stoppedBy, idOfSpan } from '../../core/keeper/index.js';

/** What a client does about a cancel or mark that no worker answers. `id` is the keeper's last unread request. */
export function stopAhead({ server, keeper, unread }: KeeperWorkflow, id: string, request: Request): void {
  const copy = openKeeper(throughJson(successorOf(keeper, [])), server.now);
  for (const signal of unread) if (signal.name === REQUEST_SIGNAL) takeSignal(copy, throughJson(signal), server.now);
  if (copy.answers.get(id)?.refused !== undefined) return;
  const { runs, mark } = stoppedBy(copy.ledger, request);
  const marked = mark?.tasks.map((name) => splitName(name).id);
  for (const { slot: dateEntry, pass } of runs) {
    const run = findRun(server, idOfSpan(copy.ledger, dateEntry));
    if (!run?.isOpen || run.memo.pass !== pass) continue;
    if (mark) run.accept({ name: RUN_SIGNALS.orders, payload: { orders: [], ahead: mark } satisfies OrdersMessage });
    else run.cancel();
    run.takeBack(({ label, request }) => marked?.includes(label) ?? request.type !== 'callback');
  }
}
