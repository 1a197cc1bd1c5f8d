// A run's watches go to each keeper together, and in order, so that giving one up cannot overtake it.
import { acknowledge, emptyOutbox, post, type Receipt, receiptOf, takeDeliveries } from '../../protocol/outbox.js';
import type { WatchChange, WatchesMessage } from '../../protocol/run.js';
import type { Command } from './driver.js';

const CHANGES_AT_ONCE = 1_000;

export interface OutgoingWatches {
  /** Its `to` is the DAG. */
  receipt: Receipt;
  message: WatchesMessage;
}

/** It ends with the workflow's execution. A run that continues as new asks again. */
export class WatchOutbox {
  private readonly outbox = emptyOutbox<WatchChange>();

  constructor(private readonly runId: string) {}

  put(command: Extract<Command, { type: 'watch' | 'unwatch' }>): void {
    const change =
      command.type === 'watch'
        ? { token: command.watch.token, awaits: command.watch.awaits }
        : { token: command.token };
    post(this.outbox, command.dagId, change);
  }

  /** What to send now. Call `delivered` when each has gone. */
  take(): OutgoingWatches[] {
    return takeDeliveries(this.outbox, CHANGES_AT_ONCE).map((delivery) => ({
      receipt: receiptOf(delivery),
      message: { runId: this.runId, changes: delivery.letters.map(({ item }) => item) },
    }));
  }

  delivered(receipt: Receipt): void {
    acknowledge(this.outbox, receipt);
  }
}
