// Looks into a call to another application from outside: whether it has begun, and what holds it up.
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import proto from '@temporalio/proto';
import { type ExternalRef, type ExternalTrouble, nameOfCall } from '../protocol/external.js';
import { describeIfAny } from './describe.js';
import { countPollers } from './pollers.js';

const { WORKFLOW_TASK_FAILED_CAUSE_WORKFLOW_WORKER_UNHANDLED_FAILURE: THREW, WORKFLOW_TASK_FAILED_CAUSE_UNSPECIFIED } =
  proto.temporal.api.enums.v1.WorkflowTaskFailedCause;

/** A workflow with more events than this is taken to have begun. */
const EVENTS_READ = 50;
const LONGEST_CAUSE = 300;

export interface ExternalWorkflow {
  /** Some of its code has run. One that has closed, or is not there, counts as begun. */
  hasBegun: boolean;
  /** What its worker said, if its latest workflow task failed. */
  failure?: string;
  runId?: string;
}

export async function inspectWorkflow(temporal: Client, workflowId: string): Promise<ExternalWorkflow> {
  const execution = await describeIfAny(temporal, workflowId);
  if (execution?.status.name !== 'RUNNING') return { hasBegun: true };
  const { runId } = execution;
  const { history } = await temporal.workflowService.getWorkflowExecutionHistoryReverse({
    namespace: temporal.options.namespace,
    execution: { workflowId, runId },
    maximumPageSize: EVENTS_READ,
  });
  const newestFirst = history?.events ?? [];
  const completed = newestFirst.findIndex((event) => event.workflowTaskCompletedEventAttributes);
  const failed = (completed < 0 ? newestFirst : newestFirst.slice(0, completed))
    .map((event) => event.workflowTaskFailedEventAttributes)
    .find((one) => one?.failure && [THREW, WORKFLOW_TASK_FAILED_CAUSE_UNSPECIFIED].includes(one.cause ?? THREW));
  const started = newestFirst.at(-1)?.workflowExecutionStartedEventAttributes;
  const failure = failed?.failure?.message?.trim().split('\n', 1)[0]?.slice(0, LONGEST_CAUSE).replace(/\.$/, '');
  return { hasBegun: completed >= 0 || !started || Boolean(started.continuedExecutionRunId), failure, runId };
}

export function troubleOfWorker(
  call: ExternalRef,
  { hasBegun, failure }: ExternalWorkflow,
): ExternalTrouble | undefined {
  if (failure === undefined) return undefined;
  const workers = `the workers of the task queue "${call.taskQueue}"`;
  const text = hasBegun
    ? `${workers} keep failing in ${nameOfCall(call)} (${failure}); mend that application, and it goes on`
    : `${workers} cannot start ${nameOfCall(call)} (${failure}); check \`type\` and \`taskQueue\`, and that they have it`;
  return { cause: 'unknown_task', text };
}

async function troubleOfQueue(temporal: Client, call: ExternalRef): Promise<ExternalTrouble | undefined> {
  if ((await countPollers(temporal, call.taskQueue, call.kind)) > 0) return undefined;
  const fix = `start that application's worker in the namespace "${temporal.options.namespace}", or mend \`taskQueue\``;
  return {
    cause: 'no_worker',
    text: `no worker is polling the task queue "${call.taskQueue}" for ${nameOfCall(call)}; ${fix}`,
  };
}

/** `run` shows whether a worker has taken up an activity. One that is busy with it may poll for no other. */
export async function findTrouble(
  temporal: Client,
  call: ExternalRef,
  run?: WorkflowExecutionDescription,
): Promise<ExternalTrouble | undefined> {
  if (call.kind === 'workflow')
    return troubleOfWorker(call, await inspectWorkflow(temporal, call.id)) ?? troubleOfQueue(temporal, call);
  const activity = run?.raw.pendingActivities?.find(({ activityId }) => activityId === call.id);
  return activity?.lastStartedTime ? undefined : troubleOfQueue(temporal, call);
}
