// Reads what Temporal recorded from the raw events, and not through the engine that is being checked.
import type { Client, WorkflowExecutionInfo, WorkflowHandle } from '@temporalio/client';
import { tsToMs } from '@temporalio/common';
import { WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { jobRejoinedBy, type RejoinRequest } from '../../src/protocol/rejoin.js';
import { fromInput } from '../../src/protocol/release.js';
import { WORK_FAILURES, type AttemptRequest, type AttemptResult } from '../../src/protocol/work.js';
import { decode } from '../../src/temporal/decode.js';
import type { Activity, History } from './evidence.js';

type Event = NonNullable<Awaited<ReturnType<WorkflowHandle['fetchHistory']>>['events']>[number];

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

function resultsOf({ instances }: AttemptRequest, { outcomes }: AttemptResult): Activity['results'] {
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

export async function readHistory(temporal: Client, info: WorkflowExecutionInfo): Promise<History> {
  const { events } = await temporal.workflow.getHandle(info.workflowId, info.runId).fetchHistory();
  const attempts = new Map<string, { request: AttemptRequest; activity: Activity }>();
  const firstEventOf = new Map<string | null | undefined, string>();
  for (const event of events ?? []) {
    const at = tsToMs(event.eventTime);
    const scheduled = event.activityTaskScheduledEventAttributes;
    const input = await decode(temporal, scheduled?.input?.payloads);
    const [request] = fromInput(input).args as [(AttemptRequest | RejoinRequest)?];
    if (request?.type === 'rejoin') {
      const attempt = attempts.get(firstEventOf.get(String(jobRejoinedBy(scheduled!.activityId!)))!)!;
      attempts.set(String(event.eventId), attempt);
      attempt.activity.rejoined = true;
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
    const running = attempt.request.instances[detail.outcomes.length];
    attempt.activity.results = resultsOf(attempt.request, detail);
    attempt.activity.lost = ending.lost && running ? { index: running.item?.index } : undefined;
  }
  const activities = [...new Set(attempts.values())].map(({ activity }) => activity);
  return { runId: info.workflowId, status: info.status.name, startedAt: info.startTime.getTime(), activities };
}
