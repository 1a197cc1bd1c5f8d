// Why a workflow's tasks keep failing.
import type { Client } from '@temporalio/client';
import { decode } from './decode.js';

/** Temporal records only the first failure of a row. Undefined unless the workflow's task is being tried again. */
export async function failureOfTask(temporal: Client, workflowId: string): Promise<string | undefined> {
  const handle = temporal.workflow.getHandle(workflowId);
  if (((await handle.describe()).raw.pendingWorkflowTask?.attempt ?? 1) === 1) return undefined;
  // Server 1.31 cannot read a history in reverse while such a task is pending.
  const last = (await handle.fetchHistory()).events?.findLast(
    (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskCompletedEventAttributes,
  );
  const failure = last?.workflowTaskFailedEventAttributes?.failure;
  if (!failure?.encodedAttributes) return failure?.message ?? undefined;
  const [attributes] = (await decode(temporal, [failure.encodedAttributes])) as [{ message: string }];
  return attributes.message;
}

/** Each of the store's own errors begins so. */
export const namesStore = (message: string): boolean => /^(Cannot use the|The) store at /.test(message);
