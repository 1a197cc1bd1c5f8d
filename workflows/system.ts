import {
  type ActivityOptions,
  getExternalWorkflowHandle,
  scheduleActivity,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { SystemActivities } from '../activities/system/index.js';
import { type Envelope, type Request, REQUEST_SIGNAL } from '../src/protocol/requests.js';
import { keeperId, systemActivity, systemQueue } from '../src/protocol/names.js';
import { FORMAT } from '../src/protocol/release.js';

/** Our own activities. They are short and idempotent, so by default they are retried until they succeed. */
export function system(project: string, overrides?: ActivityOptions): SystemActivities {
  const options: ActivityOptions = {
    taskQueue: systemQueue(project),
    startToCloseTimeout: '15s',
    retry: { initialInterval: '250ms', maximumInterval: '10s' },
    ...overrides,
  };
  const activity =
    (name: string) =>
    (...args: unknown[]) =>
      scheduleActivity(systemActivity(name, FORMAT), args, options);
  return new Proxy({} as SystemActivities, { get: (_, name: string) => activity(name) });
}

export const envelopeOf = (request: Request): Envelope => ({ format: FORMAT, id: uuid4(), request });

/** Revives the keeper if it was terminated. False if the DAG has been deleted. */
export async function tellKeeper(project: string, dagId: string, request: Request): Promise<boolean> {
  const envelope = envelopeOf(request);
  try {
    await getExternalWorkflowHandle(keeperId(dagId)).signal(REQUEST_SIGNAL, envelope);
    return true;
  } catch {
    return system(project).sendRequest({ dagId, envelope });
  }
}

/**
 * An eighth of Temporal's own suggestion. A service is replayed after every restart of a worker, and a replay
 * that outlasts the 10 s of a workflow task is thrown away. Temporal allows more only from the fourth attempt on.
 */
const LONG_HISTORY = 500;

export function historyIsLong(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength > LONG_HISTORY;
}
