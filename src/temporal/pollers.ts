import type { Client } from '@temporalio/client';

/** An idle worker renews its poll every minute, and Temporal lists a dead one for five. */
const RECENT_MS = 75_000;
const QUEUE_TYPES = { workflow: 1, activity: 2 } as const;

/** How many workers have polled a task queue lately. One that has just died still counts. */
export async function countPollers(temporal: Client, queue: string, type: 'workflow' | 'activity'): Promise<number> {
  const { pollers } = await temporal.workflowService.describeTaskQueue({
    namespace: temporal.options.namespace,
    taskQueue: { name: queue },
    taskQueueType: QUEUE_TYPES[type],
  });
  const since = Date.now() - RECENT_MS;
  return pollers.filter(({ lastAccessTime }) => Number(lastAccessTime?.seconds ?? 0) * 1000 >= since).length;
}
