// Requests that Temporal holds for a keeper and no worker has handled, so that they can be seen and cancelled meanwhile.
import type { Client } from '@temporalio/client';
import { serverNow } from '../../base/clock.js';
import { keeperId, taskQueue } from '../../protocol/names.js';
import { countPollers } from '../../temporal/pollers.js';
import { readMessages } from '../../temporal/service.js';
import { takeWaiting, type Ledger } from '../../core/keeper/index.js';

/** A keeper at work is often behind for a moment, which is not worth reading its history for. */
const MOMENT_MS = 2000;

/** Applies them to `ledger`, a copy from the keeper's `execution`, which has been behind since `since`. */
export async function takeInWaiting(temporal: Client, ledger: Ledger, execution: string, since: number): Promise<void> {
  const now = serverNow();
  if (now - since < MOMENT_MS && (await countPollers(temporal, taskQueue(ledger.project), 'workflow')) > 0) return;
  const { backlog } = await readMessages(temporal, keeperId(ledger.dag.id), execution);
  takeWaiting(ledger, backlog, now);
}
