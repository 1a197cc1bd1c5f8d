import type { Client } from '@temporalio/client';
import { serverNow } from '../base/clock.js';

/** An idle worker renews its poll every minute, and Temporal lists a dead one for five. */
const RECENT_MS = 75_000;
/** How long Temporal keeps a workflow's next task or query for the worker that ran its last one. */
export const STICKY_MS = 5000;
const QUEUE_TYPES = { workflow: 1, activity: 2 } as const;

type QueueType = keyof typeof QUEUE_TYPES;

export interface Poller {
  identity: string;
  polledAt: number;
}

/** The workers that have polled a task queue lately. One that has just died is still among them. */
export async function recentPollers(temporal: Client, queue: string, type: QueueType): Promise<Poller[]> {
  const { pollers } = await temporal.workflowService.describeTaskQueue({
    namespace: temporal.options.namespace,
    taskQueue: { name: queue },
    taskQueueType: QUEUE_TYPES[type],
  });
  const since = serverNow() - RECENT_MS;
  return pollers
    .map(({ identity, lastAccessTime }) => ({
      identity: identity ?? '',
      polledAt: Number(lastAccessTime?.seconds ?? 0) * 1000,
    }))
    .filter(({ polledAt }) => polledAt >= since);
}

export const pollTimes = async (temporal: Client, queue: string, type: QueueType): Promise<number[]> =>
  (await recentPollers(temporal, queue, type)).map(({ polledAt }) => polledAt);

export const countPollers = async (temporal: Client, queue: string, type: QueueType): Promise<number> =>
  (await pollTimes(temporal, queue, type)).length;
