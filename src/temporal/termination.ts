import type { Client, WorkflowExecutionDescription } from '@temporalio/client';

const CLOSE_EVENT = 2;
const LONGEST_REASON = 300;

/** A sentence that says why Temporal ended the execution, or undefined if it ended by itself. */
export async function terminationOf(
  { workflowService, options }: Client,
  { status, workflowId, runId }: WorkflowExecutionDescription,
): Promise<string | undefined> {
  if (status.name !== 'TERMINATED') return undefined;
  const { history } = await workflowService.getWorkflowExecutionHistory({
    namespace: options.namespace,
    execution: { workflowId, runId },
    historyEventFilterType: CLOSE_EVENT,
  });
  const reason = history?.events?.at(-1)?.workflowExecutionTerminatedEventAttributes?.reason?.trim();
  return reason
    ? `It was terminated in Temporal: ${reason.slice(0, LONGEST_REASON)}`
    : 'It was terminated in Temporal.';
}
