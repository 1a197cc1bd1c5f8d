// Reads the server's clock. No call gives it, but Temporal stamps each poll, and keeps that stamp only in memory.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { correctClock } from '../base/clock.js';

/** It never has a task. A sticky queue has one partition, so a poll and a description meet in the same place. */
const CLOCK_QUEUE = { name: 'tempodag/:clock', kind: 2 };
const READ_WITHIN_MS = 2000;
/** Temporal refuses or warns of a poll with a short deadline. */
const POLL_DEADLINE_MS = 60_000;
const READ_EVERY_MS = 60_000;

async function readClock(temporal: Client): Promise<void> {
  const { workflowService, options } = temporal;
  const request = { namespace: options.namespace, taskQueue: CLOCK_QUEUE };
  const identity = randomUUID();
  const polling = new AbortController();
  const sentAt = Date.now();
  const poll = () => workflowService.pollWorkflowTaskQueue({ ...request, identity });
  const stop = () => polling.abort();
  temporal
    .withAbortSignal(polling.signal, () => temporal.withDeadline(sentAt + POLL_DEADLINE_MS, poll))
    .then(stop, stop);
  try {
    for (let pause = 2; !polling.signal.aborted; pause *= 2) {
      await sleep(pause);
      const describe = () => workflowService.describeTaskQueue(request);
      const { pollers } = await temporal.withDeadline(sentAt + READ_WITHIN_MS, describe);
      const time = optionalTsToMs(pollers.find((poller) => poller.identity === identity)?.lastAccessTime);
      if (time !== undefined) return correctClock(time, sentAt, Date.now());
    }
  } finally {
    stop();
  }
}

/** Keeps `serverNow` right until the result is called. With a key that may not poll, it stays this machine's time. */
export async function followClock(temporal: Client): Promise<() => void> {
  const read = () => readClock(temporal).catch(() => {});
  await read();
  const timer = setInterval(() => void read(), READ_EVERY_MS).unref();
  return () => clearInterval(timer);
}
