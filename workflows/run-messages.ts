// A run's messages to keepers, assets and pools. A direct signal is cheapest, and an activity stands in if it fails.
import { getExternalWorkflowHandle, workflowInfo, type RetryPolicy } from '@temporalio/workflow';
import type { Command } from '../src/engine/index.js';
import { keeperId, poolId } from '../src/protocol/names.js';
import { POOL_SIGNALS, type ClaimsMessage } from '../src/protocol/pool.js';
import { KEEPER_SIGNALS, type Unwatch } from '../src/protocol/run.js';
import type { Loop } from './loop.js';
import { system } from './system.js';

type Claims = Extract<Command, { type: 'claim' }>;
export type Message = Exclude<Command, { type: 'abort' | 'observe' }>;

/** A run that waits for a slot repeats its claims, less and less often, in case the pool has been terminated. */
const REMINDER_MS = { first: 15_000, most: 600_000 };
/** A keeper also asks after its runs, so a report that cannot be delivered need not keep this one open. */
const PROGRESS_ATTEMPTS = 8;

interface PoolLink {
  latest: Claims;
  /** `latest` has not been sent yet. */
  unsent: boolean;
  sending: boolean;
  reminders: number;
  remindAt?: number;
}

const ignore = () => undefined;
const signal = (workflowId: string, name: string, payload: unknown) =>
  getExternalWorkflowHandle(workflowId).signal(name, payload);

export class Messenger {
  private readonly pools = new Map<string, PoolLink>();
  private serial = 0;
  private activities = 0;

  constructor(
    private readonly loop: Loop,
    private readonly project: string,
    private readonly dagId: string,
  ) {}

  send(message: Message): void {
    this.loop.track(this.deliver(message).catch(ignore));
  }

  /** Sends the reminders that are due, and gives the time of the next. */
  remind(): number {
    let next = Infinity;
    for (const link of this.pools.values()) {
      if (link.remindAt === undefined) continue;
      if (link.remindAt > Date.now()) next = Math.min(next, link.remindAt);
      else this.loop.track(this.flush(Object.assign(link, { unsent: true, reminders: link.reminders + 1 })));
    }
    return next;
  }

  /** For one call. The SDK's own ids are numbers, as those of work are, and Temporal refuses an id that is in use. */
  private system(retry?: RetryPolicy) {
    return system(this.project, {
      activityId: `message-${++this.activities}`,
      retry: { maximumInterval: '15s', ...retry },
    });
  }

  private async deliver(message: Message): Promise<unknown> {
    switch (message.type) {
      case 'progress': {
        const { progress } = message;
        return signal(keeperId(this.dagId), KEEPER_SIGNALS.progress, progress).catch(() =>
          this.system({ maximumAttempts: PROGRESS_ATTEMPTS }).sendProgress({ dagId: this.dagId, progress }),
        );
      }
      case 'watch': {
        const { dagId, watch } = message;
        // That DAG may never be deployed, so nothing waits for this. A run that continues as new asks again.
        const persist = () => void this.system().sendWatch({ dagId, watch }).catch(ignore);
        return signal(keeperId(dagId), KEEPER_SIGNALS.watch, watch).catch(persist);
      }
      case 'unwatch': {
        const unwatch: Unwatch = { runId: workflowInfo().workflowId, token: message.token };
        return signal(keeperId(message.dagId), KEEPER_SIGNALS.unwatch, unwatch);
      }
      case 'announce':
        return this.system().announceAsset({ project: this.project, event: message.event });
      case 'claim': {
        const link = this.pools.get(message.pool) ?? { latest: message, unsent: true, sending: false, reminders: 0 };
        this.pools.set(message.pool, Object.assign(link, { latest: message, unsent: true, reminders: 0 }));
        return this.flush(link);
      }
    }
  }

  /** One message to a pool is under way at a time, so they arrive in order and a busy run sends fewer. */
  private async flush(link: PoolLink): Promise<void> {
    if (link.sending) return;
    link.sending = true;
    link.remindAt = undefined;
    while (link.unsent) {
      link.unsent = false;
      await this.sendClaims(link.latest, link.reminders > 0).catch(ignore);
    }
    link.sending = false;
    if (link.latest.claims.every(({ held }) => held)) return;
    link.remindAt = Date.now() + Math.min(REMINDER_MS.first * 2 ** link.reminders, REMINDER_MS.most);
  }

  private async sendClaims({ pool: name, slots, claims, more }: Claims, reminder: boolean): Promise<void> {
    const { project, dagId } = this;
    const { workflowId: runId, firstExecutionRunId: chain } = workflowInfo();
    // Taken from the clock, it goes on rising when the run continues as new.
    const serial = (this.serial = Math.max(this.serial + 1, Date.now() * 1000));
    const message: ClaimsMessage = { dagId, runId, chain, serial, claims, more, reminder: reminder || undefined };
    await signal(poolId(project, name), POOL_SIGNALS.claims, message).catch(() =>
      this.system().sendClaims({ pool: { project, name, slots }, message }),
    );
  }
}
