// Finds the builds that a run waits for in vain.
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { serverNow } from '../base/clock.js';
import { taskQueue } from '../protocol/names.js';
import { isOfBuild } from './worker-name.js';

/** With the grace that the run then gives, this makes the 10 minutes of the manual. */
const WAITED_MS = 8 * 60_000;
const ACTIVITY_QUEUE = 2;

/** A worker that is full stops polling its build's queue, but goes on polling the one for runs that are not pinned. */
async function hasOnlyOthers(temporal: Client, project: string, queue: string, build: string): Promise<boolean> {
  const { pollers } = await temporal.workflowService.describeTaskQueue({
    namespace: temporal.options.namespace,
    taskQueue: { name: taskQueue(project, queue) },
    taskQueueType: ACTIVITY_QUEUE,
  });
  return pollers.length > 0 && !pollers.some(({ identity }) => isOfBuild(identity ?? '', build));
}

/** A build of which the run has long had work waiting and none running, while its queue has workers of other builds. */
export async function findMissingBuild(
  temporal: Client,
  project: string,
  { raw }: WorkflowExecutionDescription,
  now = serverNow(),
): Promise<string | undefined> {
  const pinned = (raw.pendingActivities ?? []).flatMap(({ activityOptions, scheduledTime, lastStartedTime }) => {
    const [, queue, build] =
      /^([^@]+)@(.+)$/.exec(activityOptions?.taskQueue?.name?.slice(project.length + 1) ?? '') ?? [];
    return queue && build
      ? { queue, build, since: optionalTsToMs(scheduledTime) ?? now, started: !!lastStartedTime }
      : [];
  });
  const running = new Set(pinned.flatMap(({ build, started }) => (started ? build : [])));
  const overdue = pinned.filter(({ build, since }) => !running.has(build) && now - since >= WAITED_MS);
  for (const { queue, build } of new Map(overdue.map((one) => [`${one.queue}@${one.build}`, one])).values()) {
    if (await hasOnlyOthers(temporal, project, queue, build)) return build;
  }
  return undefined;
}
