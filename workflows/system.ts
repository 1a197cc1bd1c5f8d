import { getExternalWorkflowHandle, proxyActivities, uuid4, workflowInfo } from '@temporalio/workflow';
import type { SystemActivities } from '../activities/system/index.js';
import { type Request, REQUEST_SIGNAL } from '../src/ledger/requests.js';
import { keeperId, systemQueue } from '../src/protocol/names.js';

/** These are short and idempotent, so they are retried until they succeed. */
export function system(project: string): SystemActivities {
  return proxyActivities<SystemActivities>({
    taskQueue: systemQueue(project),
    startToCloseTimeout: '15s',
    retry: { initialInterval: '250ms', maximumInterval: '10s' },
  });
}

/** Revives the keeper if it was terminated. False if the DAG has been deleted. */
export async function tellKeeper(project: string, dagId: string, request: Request): Promise<boolean> {
  const envelope = { id: uuid4(), request };
  try {
    await getExternalWorkflowHandle(keeperId(dagId)).signal(REQUEST_SIGNAL, envelope);
    return true;
  } catch {
    return system(project).sendRequest({ dagId, envelope });
  }
}

/**
 * An eighth of Temporal's own suggestion. A standing workflow is replayed after every restart of a worker, and a replay
 * that outlasts the 10 s of a workflow task is thrown away and begun again, for as long as the worker is that slow.
 */
const LONG_HISTORY = 500;

export function historyIsLong(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONG_HISTORY;
}
