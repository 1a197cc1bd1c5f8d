import {
  ApplicationFailure,
  CancellationScope,
  proxySinks,
  scheduleActivity,
  sleep,
  startChild,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { DEFAULT_QUEUE, taskQueue, WORKFLOW_TYPES } from '../../src/protocol/names.js';
import type { ObserverSinks } from '../../src/protocol/observation.js';
import { toInput } from '../../src/protocol/release.js';
import { type CallbackRequest, HEARTBEAT_TIMEOUT_MS } from '../../src/protocol/work.js';
import type { Handover } from '../handover.js';
import { perform } from '../run/work.js';
import { system, tellKeeper } from '../system.js';
import type { CallStart, Redelivery } from '../../src/protocol/call.js';
import { afterTry, newsOf } from '../../src/core/run/index.js';

const { observer } = proxySinks<ObserverSinks>();
/** The call outlives the workflow that starts it. An id is used once, so starting it again makes no second call. */
export const startCall = (workflowId: string, start: CallStart): Promise<unknown> =>
  startChild(WORKFLOW_TYPES.call, {
    workflowId,
    args: toInput(start),
    parentClosePolicy: 'ABANDON',
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
  });

/** Has the record of a pass kept once it has closed, however long the store is away. */
export async function keepLater(project: string, { dagId, ...pass }: { dagId: string; runId: string; rerun: number }) {
  const request = { type: 'keep', ...pass } as const;
  await startCall(`${dagId}/record-${uuid4()}`, { project, request }).catch(() => {});
}

/** Work that belongs to no open run: an alert, the check of a trigger's params or a mark's output, or a record to keep. */
export function tempodagCall(_: Handover, { project, build, request, tried }: CallStart): Promise<unknown> {
  if (request.type === 'callback') return deliver(project, request, tried);
  if (request.type === 'keep')
    return system(project, { startToCloseTimeout: '2m', retry: { maximumInterval: '5m' } }).keepClosedPass(request);
  return scheduleActivity(request.type, toInput(request), {
    taskQueue: taskQueue(project, DEFAULT_QUEUE, build),
    startToCloseTimeout: '1m',
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { initialInterval: '1s', maximumAttempts: 3 },
  });
}

/** Tries until the alert is delivered or given up, and keeps its DAG's keeper told. */
async function deliver(project: string, request: CallbackRequest, tried: Redelivery | undefined): Promise<void> {
  const { callback, alert } = request;
  const tell = (state?: Redelivery) =>
    CancellationScope.nonCancellable(() =>
      tellKeeper(project, alert.dagId, newsOf(workflowInfo().workflowId, request, state)),
    );
  const work = { id: 1, label: callback.name, queue: DEFAULT_QUEUE, request };
  const scope = CancellationScope.current();

  for (let state = tried; ;) {
    if (state) {
      if (scope.consideredCancelled) state.retryAt = undefined;
      // The DAG has been deleted.
      if (!(await tell(state))) return;
      if (state.retryAt === undefined) {
        const message = `The alert ${callback.name} of ${alert.runId} was given up: ${state.error}`;
        observer.warn(alert.dagId, message);
        throw ApplicationFailure.nonRetryable(message);
      }
      await sleep(Math.max(1, state.retryAt - Date.now())).catch(() => {});
      if (scope.consideredCancelled) continue;
    }
    const settlement = await CancellationScope.nonCancellable(() => perform(project, work));
    if (settlement.stopped === undefined) return void (state && (await tell()));
    state = afterTry(state, settlement.stopped, Date.now());
  }
}
