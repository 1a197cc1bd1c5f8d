// The workflow that runs a Schedule inside the server. Not every server has one, or shows it.
import type { Client } from '@temporalio/client';
import proto from '@temporalio/proto';
import { GRPC, unlessCode } from './failures.js';
import { setTimeout as sleep } from 'node:timers/promises';

const { PendingWorkflowTaskState } = proto.temporal.api.enums.v1;

const SCHEDULER_TYPE = 'temporal-sys-scheduler-workflow';
/** In batches of events. It reaches back past one firing, and a few waits for the rate limit. */
const RECENT_PAGE = 12;
/** A keeper and its Schedule wake together, and on a busy server the Schedule's workflow task takes this long. */
const TASK_END_MS = 3000;
const FIRST_PAUSE_MS = 25;

/** Ways to be told that the workflow or its history will never be shown. */
export const NOT_SHOWN = [GRPC.notFound, GRPC.invalidArgument, GRPC.permissionDenied, GRPC.unimplemented];

export const schedulerId = (dagId: string): string => `temporal-sys-scheduler:${dagId}`;

/** Undefined if no workflow runs this Schedule. A closed one ran an earlier Schedule, and another type holds the id. */
export async function describeScheduler({ workflowService, options }: Client, dagId: string) {
  const request = { namespace: options.namespace, execution: { workflowId: schedulerId(dagId) } };
  const described = await unlessCode(NOT_SHOWN, workflowService.describeWorkflowExecution(request));
  const info = described?.workflowExecutionInfo;
  return info?.type?.name === SCHEDULER_TYPE && !info.closeTime
    ? { info, task: described?.pendingWorkflowTask }
    : undefined;
}

/** A signal that comes during a workflow task is not in the history until that ends. Undefined if it does not end soon. */
async function describeBetweenTasks(temporal: Client, dagId: string) {
  const until = performance.now() + TASK_END_MS;
  for (let pause = FIRST_PAUSE_MS; ; pause *= 2) {
    const scheduler = await describeScheduler(temporal, dagId);
    if (scheduler?.task?.state !== PendingWorkflowTaskState.PENDING_WORKFLOW_TASK_STATE_STARTED) return scheduler;
    if (performance.now() >= until) return undefined;
    await sleep(Math.min(pause, until - performance.now()));
  }
}

/**
 * True if the Schedule is not paused, and false if it is or that takes a description to tell. A description is a query,
 * which waits its turn behind every Schedule that is due at the same moment. This needs no workflow task.
 */
export async function isSurelyUnpaused(temporal: Client, dagId: string): Promise<boolean> {
  const scheduler = await describeBetweenTasks(temporal, dagId);
  if (!scheduler) return false;
  const { execution, historyLength, searchAttributes } = scheduler.info;
  const paused = searchAttributes?.indexedFields?.TemporalSchedulePaused?.data;
  if (Buffer.from(paused ?? []).toString() !== 'false') return false;

  // A pause is a signal. The scheduler shows it along with its memo, once it has no start left to make.
  const request = { namespace: temporal.options.namespace, execution, maximumPageSize: RECENT_PAGE };
  const page = await unlessCode(NOT_SHOWN, temporal.workflowService.getWorkflowExecutionHistoryReverse(request));
  for (const event of page?.history?.events ?? []) {
    if (event.workflowExecutionSignaledEventAttributes) return false;
    const hasShownAll =
      event.workflowPropertiesModifiedEventAttributes ?? event.workflowExecutionStartedEventAttributes;
    if (hasShownAll && Number(event.eventId) <= Number(historyLength)) return true;
  }
  return false;
}
