import { migratePlan } from '../../protocol/migrate-plan.js';
import { GRANTED_SIGNAL, type Grant } from '../../protocol/pool.js';
import { RUN_SIGNALS, type OrdersMessage, type WaitFailed } from '../../protocol/run.js';
import type { Signal } from '../../protocol/service.js';
import type { RunEvent } from './driver.js';

/** What a signal means to the pass that pools know as `ownChain`, if anything. */
export function eventOf({ name, payload }: Signal, ownChain: string): RunEvent | undefined {
  switch (name) {
    case RUN_SIGNALS.orders: {
      const { plan, ...message } = payload as OrdersMessage;
      return { ...message, type: name, plan: plan && migratePlan(plan) };
    }
    case RUN_SIGNALS.released:
      return { type: name, token: payload as string };
    case RUN_SIGNALS.upstreamDeleted:
      return { type: 'upstream_deleted', token: payload as string };
    case RUN_SIGNALS.waitFailed:
      return { type: 'wait_failed', ...(payload as WaitFailed) };
    case GRANTED_SIGNAL: {
      const { chain, ...grant } = payload as Grant;
      return chain === ownChain ? { type: name, ...grant } : undefined;
    }
  }
}
