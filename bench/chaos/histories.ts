// Reads what Temporal recorded from the raw events, and not through the engine that is being checked.
import type { Client, WorkflowExecutionInfo, WorkflowHandle } from '@temporalio/client';
import { tsToMs } from '@temporalio/common';
import { WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { jobRejoinedBy, type RejoinRequest } from '../../src/protocol/rejoin.js';
import { fromInput } from '../../src/protocol/release.js';
import { type AttemptRequest, type AttemptResult, WORK_FAILURES } from '../../src/protocol/work.js';
import { decode } from '../../src/temporal/decode.js';
import type { Activity, History } from './evidence.js';

type Event = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>[number];

/** A job, with what the latest of its activities reported. */
interface Attempt {
  request: AttemptRequest;
  activity: Activity;
  detail?: AttemptResult;
  lost?: boolean;
}

/** Oldest first. The list lags behind the workflows by a moment. */
export async function listRunWorkflows(temporal: Client): Promise<WorkflowExecutionInfo[]> {
  const found: WorkflowExecutionInfo[] = [];
  const query = `WorkflowType = '${WORKFLOW_TYPES.run}'`;
  for await (const info of temporal.workflow.list({ query, pageSize: 1000 })) found.push(info);
  return found.sort((a, b) => a.startTime.getTime() - b.startTime.getTime());
}

/** An activity that fails or times out still carries the outcomes that it had. */
function endingIn(event: Event) {
  const completed = event.activityTaskCompletedEventAttributes;
  if (completed) return { of: String(completed.scheduledEventId), detail: completed.result, lost: false };
  const cancelled = event.activityTaskCanceledEventAttributes;
  if (cancelled) return { of: String(cancelled.scheduledEventId), detail: cancelled.details, lost: false };
  const stopped = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
  if (!stopped) return undefined;
  const { applicationFailureInfo: thrown, timeoutFailureInfo: timeout } = stopped.failure ?? {};
  // With no heartbeat, nothing shows that the task ever ran.
  const lost = Boolean(timeout?.lastHeartbeatDetails) || thrown?.type === WORK_FAILURES.lost;
  return { of: String(stopped.scheduledEventId), detail: thrown?.details ?? timeout?.lastHeartbeatDetails, lost };
}

function resultsOf(instances: AttemptRequest['instances'], outcomes: AttemptResult['outcomes']): Activity['results'] {
  return outcomes.flatMap((outcome, position): Activity['results'] => {
    const { item, attempt } = instances[position]!;
    const instance = { index: item?.index, attempt };
    if (outcome.state === 'failed') return [{ ...instance, state: 'failed', execution: outcome.error.message }];
    if (outcome.state !== 'success') return [];
    // A task returns its execution's id, or a list of copies of it.
    const output = 'json' in outcome.output ? outcome.output.json : undefined;
    return [{ ...instance, state: 'success', execution: String(Array.isArray(output) ? output[0] : output) }];
  });
}

/** A line counts as one activity for each task that it reached. A heartbeat recorded each result, just after its end. */
function activitiesOf({ request, activity, detail, lost }: Attempt): Activity[] {
  if (!detail) return [activity];
  const tasks = [request, ...(request.line ?? []).map(({ taskId, attempt }) => ({ taskId, instances: [{ attempt }] }))];
  const passed = (detail.passed ?? []).map(({ outcome }, position): Activity => {
    const { taskId: task, instances } = tasks[position]!;
    const results = resultsOf(instances, [outcome]);
    return { task, scheduledAt: activity.scheduledAt, closedAt: outcome.endedAt, results, inLine: true };
  });
  const { taskId: task, instances }: Pick<AttemptRequest, 'taskId' | 'instances'> = tasks[passed.length]!;
  const running = lost ? instances[detail.outcomes.length] : undefined;
  const results = resultsOf(instances, detail.outcomes);
  const inLine = passed.length > 0 || undefined;
  return [...passed, { ...activity, task, results, lost: running && { index: running.item?.index }, inLine }];
}

export async function readHistory(temporal: Client, info: WorkflowExecutionInfo): Promise<History> {
  const { events } = await temporal.workflow.getHandle(info.workflowId, info.runId).fetchHistory();
  const attempts = new Map<string, Attempt>();
  const firstEventOf = new Map<string | null | undefined, string>();
  for (const event of events ?? []) {
    const at = tsToMs(event.eventTime);
    const scheduled = event.activityTaskScheduledEventAttributes;
    const input = await decode(temporal, scheduled?.input?.payloads);
    const [request] = fromInput(input).args as [(AttemptRequest | RejoinRequest)?];
    if (request?.type === 'rejoin') {
      const attempt = attempts.get(firstEventOf.get(String(jobRejoinedBy(scheduled!.activityId!)))!)!;
      attempts.set(String(event.eventId), attempt);
      if (!attempt.detail?.keptBy) attempt.activity.rejoined = true;
    }
    if (request?.type === 'attempt') {
      firstEventOf.set(scheduled!.activityId, String(event.eventId));
      attempts.set(String(event.eventId), {
        request,
        activity: { task: request.taskId, scheduledAt: at, results: [] },
      });
    }
    const ending = endingIn(event);
    const attempt = ending && attempts.get(ending.of);
    if (!attempt) continue;
    const [detail] = (await decode(temporal, ending.detail?.payloads)) as [AttemptResult?];
    attempt.activity.closedAt = at;
    if (!detail) continue;
    Object.assign(attempt, { detail, lost: ending.lost || detail.keptBy !== undefined });
  }
  const activities = [...new Set(attempts.values())].flatMap(activitiesOf);
  return { runId: info.workflowId, status: info.status.name, startedAt: info.startTime.getTime(), activities };
}
