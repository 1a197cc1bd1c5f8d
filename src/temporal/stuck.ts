// Why a workflow's tasks keep failing.
import type { Client } from '@temporalio/client';
import { decode } from './decode.js';

/** Signals go on arriving after the failure. */
const EVENTS_READ = 200;

export interface TaskFailure {
  message: string;
  worker: string;
}

/** Temporal records only the first failure of a row. Undefined if the latest workflow task did not fail. */
export async function failureOfTask(temporal: Client, workflowId: string): Promise<TaskFailure | undefined> {
  const request = { namespace: temporal.options.namespace, execution: { workflowId }, maximumPageSize: EVENTS_READ };
  const { history } = await temporal.workflowService.getWorkflowExecutionHistoryReverse(request);
  const last = history?.events?.find(
    (event) => event.workflowTaskFailedEventAttributes ?? event.workflowTaskCompletedEventAttributes,
  );
  const { failure, identity } = last?.workflowTaskFailedEventAttributes ?? {};
  if (!failure) return undefined;
  const worker = identity ?? '';
  if (!failure.encodedAttributes) return { message: failure.message ?? '', worker };
  const [attributes] = (await decode(temporal, [failure.encodedAttributes])) as [{ message: string }];
  return { message: attributes.message, worker };
}

/** Each of the store's own errors begins so. */
export const namesStore = (message: string): boolean => /^(Cannot use the|The) store at /.test(message);
