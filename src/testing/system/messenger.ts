import { keeperId, poolId } from '../../protocol/names.js';
import { POOL_SIGNALS } from '../../protocol/pool.js';
import { KEEPER_SIGNALS } from '../../protocol/run.js';
import { AlertWorkflow } from './alert.js';
import { signalAsset } from './asset.js';
import { callActivity, sendSignal } from './calls.js';
import { signalPool } from './pool.js';
import { requestSignal } from './requests.js';
import { PROJECT } from './server.js';
import type { Workflow } from './workflow.js';
import { ASSET_SIGNALS } from '../../core/asset/index.js';
import { ClaimOutbox, type Command, newsOf, WatchOutbox } from '../../core/run/index.js';

const PROGRESS_ATTEMPTS = 8;

/** A run's messages, by the routes that the real ones take: a signal, and an activity if that fails. */
export class Messenger {
  private readonly claims: ClaimOutbox;
  private readonly watches: WatchOutbox;

  constructor(
    private readonly run: Workflow & { chain: string },
    private readonly dagId: string,
  ) {
    this.claims = new ClaimOutbox({ dagId, runId: run.id, chain: run.chain });
    this.watches = new WatchOutbox(run.id);
  }

  send(
    message: Exclude<Command, { type: 'abort' | 'close_line' | 'external' | 'observe' | 'probe' | 'read_previous' }>,
  ): void {
    const { run } = this;
    const { server } = run;
    switch (message.type) {
      case 'progress': {
        const signal = { name: KEEPER_SIGNALS.progress, payload: message.progress };
        const call = { perform: () => server.signalKeeper(this.dagId, signal), attempts: PROGRESS_ATTEMPTS };
        return sendSignal(run, keeperId(this.dagId), signal, (found) => found || callActivity(run, call));
      }
      case 'watch':
      case 'unwatch':
        return this.watches.put(message);
      case 'announce': {
        const signal = { name: ASSET_SIGNALS.announce, payload: message.event };
        return callActivity(run, { perform: () => signalAsset(server, message.event.asset, signal) });
      }
      case 'redeliver': {
        const { request, tried } = message;
        const id = `${this.dagId}/alert-${server.newId()}`;
        const signal = requestSignal(newsOf(id, request, tried), server.newId());
        return sendSignal(run, keeperId(this.dagId), signal, () => new AlertWorkflow(server, id, request, tried));
      }
      case 'claim':
        this.claims.put(message, server.now);
        return this.sendClaims(message.pool);
    }
  }

  sendWatches(): void {
    const { run, watches } = this;
    for (const { receipt, message } of watches.take()) {
      const signal = { name: KEEPER_SIGNALS.watches, payload: message };
      const done = () => watches.delivered(receipt);
      const perform = () => run.server.signalKeeper(receipt.to, signal) || undefined;
      sendSignal(run, keeperId(receipt.to), signal, (found) =>
        found ? done() : callActivity(run, { perform, done, unawaited: true }),
      );
    }
  }

  /** Sends the reminders that are due, and gives the time of the next. */
  remind(): number {
    for (const pool of this.claims.remind(this.run.server.now)) this.sendClaims(pool);
    return this.claims.nextReminder;
  }

  private sendClaims(name: string): void {
    const { run, claims } = this;
    const next = claims.take(name, run.server.now);
    if (!next) return;
    const signal = { name: POOL_SIGNALS.claims, payload: next.message };
    const done = () => {
      claims.delivered(name, run.server.now);
      this.sendClaims(name);
    };
    const perform = () => signalPool(run.server, { name, ...next.size }, signal);
    sendSignal(run, poolId(PROJECT, name), signal, (found) => (found ? done() : callActivity(run, { perform, done })));
  }
}
