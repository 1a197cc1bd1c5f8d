// A run's messages to keepers, assets and pools. A direct signal is cheapest, and an activity stands in if it fails.
import { getExternalWorkflowHandle, type RetryPolicy, uuid4, workflowInfo } from '@temporalio/workflow';
import { REQUEST_SIGNAL } from '../../src/protocol/requests.js';
import { keeperId, poolId } from '../../src/protocol/names.js';
import { POOL_SIGNALS } from '../../src/protocol/pool.js';
import { KEEPER_SIGNALS } from '../../src/protocol/run.js';
import { startCall } from '../call/call.js';
import type { Loop } from '../loop.js';
import { envelopeOf, system } from '../system.js';
import { resetId } from './reset.js';
import { ClaimOutbox, type Command, newsOf, WatchOutbox } from '../../src/core/run/index.js';

export type Message = Exclude<
  Command,
  { type: 'abort' | 'close_line' | 'external' | 'observe' | 'probe' | 'read_previous' }
>;

/** A keeper also asks after its runs, so a report that cannot be delivered need not keep this one open. */
const PROGRESS_ATTEMPTS = 8;

const ignore = () => undefined;
const signal = (workflowId: string, name: string, payload: unknown) =>
  getExternalWorkflowHandle(workflowId).signal(name, payload);

export class Messenger {
  private readonly claims: ClaimOutbox;
  private readonly watches = new WatchOutbox(workflowInfo().workflowId);
  private activities = 0;

  constructor(
    private readonly loop: Loop,
    private readonly project: string,
    private readonly dagId: string,
  ) {
    const { workflowId: runId, firstExecutionRunId: chain } = workflowInfo();
    this.claims = new ClaimOutbox({ dagId, runId, chain });
  }

  send(message: Message): void {
    if (message.type === 'watch' || message.type === 'unwatch') this.watches.put(message);
    else this.loop.track(this.deliver(message).catch(ignore));
  }

  /** Call it once a turn's messages have been given, so that its watches travel together. */
  sendWatches(): void {
    for (const { receipt, message } of this.watches.take()) {
      const delivered = () => {
        this.watches.delivered(receipt);
        this.loop.nudge();
      };
      // That DAG may never be deployed, so nothing waits for this.
      const persist = () => void this.system().sendWatches({ dagId: receipt.to, message }).then(delivered, delivered);
      this.loop.track(signal(keeperId(receipt.to), KEEPER_SIGNALS.watches, message).then(delivered, persist));
    }
  }

  /** Sends the reminders that are due, and gives the time of the next. */
  remind(): number {
    for (const pool of this.claims.remind(Date.now())) this.loop.track(this.sendClaims(pool));
    return this.claims.nextReminder;
  }

  /** For one call. The SDK's own ids are numbers, as those of work are, and Temporal refuses an id that is in use. */
  private system(retry?: RetryPolicy) {
    return system(this.project, {
      activityId: `message-${++this.activities}`,
      retry: { maximumInterval: '15s', ...retry },
    });
  }

  private async deliver(message: Exclude<Message, { type: 'watch' | 'unwatch' }>): Promise<unknown> {
    switch (message.type) {
      case 'progress': {
        const progress = { ...message.progress, reset: resetId() };
        return signal(keeperId(this.dagId), KEEPER_SIGNALS.progress, progress).catch(() =>
          this.system({ maximumAttempts: PROGRESS_ATTEMPTS }).sendProgress({ dagId: this.dagId, progress }),
        );
      }
      case 'redeliver': {
        const { request, tried } = message;
        const id = `${this.dagId}/alert-${uuid4()}`;
        // The call tells the keeper too. This is so that whoever sees the run closed also sees the alert.
        await signal(keeperId(this.dagId), REQUEST_SIGNAL, envelopeOf(newsOf(id, request, tried))).catch(ignore);
        return startCall(id, { project: this.project, request, tried });
      }
      case 'announce':
        return this.system().announceAsset({ project: this.project, event: message.event });
      case 'claim':
        this.claims.put(message, Date.now());
        return this.sendClaims(message.pool);
    }
  }

  private async sendClaims(name: string): Promise<void> {
    const { project, claims } = this;
    for (let next; (next = claims.take(name, Date.now())); claims.delivered(name, Date.now())) {
      const { size, message } = next;
      await signal(poolId(project, name), POOL_SIGNALS.claims, message)
        .catch(() => this.system().sendClaims({ pool: { project, name, ...size }, message }))
        .catch(ignore);
    }
  }
}
