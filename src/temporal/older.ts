// An idle workflow of an earlier release hands over only when it next has a workflow task, so workers give it one.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import { FORMAT, RELEASE_MEMO_KEY } from '../protocol/release.js';
import { type OrdersMessage, RUN_SIGNALS } from '../protocol/run.js';
import { WAKE_SIGNAL } from '../protocol/service.js';
import { decode } from './decode.js';
import { describeIfAny } from './describe.js';
import { ifFound } from './service.js';

const { run, keeper, pool, asset, history } = WORKFLOW_TYPES;
const PAUSE_MS = { first: 1000, most: 60_000 };
/** Each may come with a large memo. */
const PAGE_SIZE = 100;

async function listOlder(temporal: Client, project: string) {
  const query =
    `TaskQueue = ${JSON.stringify(taskQueue(project))} AND ExecutionStatus = "Running" ` +
    `AND WorkflowType IN ("${[run, keeper, pool, asset, history].join('", "')}")`;
  const request = { namespace: temporal.options.namespace, query, pageSize: PAGE_SIZE };
  const older: { workflowId: string; type: string }[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    // The SDK's own listing would decode every memo, some of them from the store.
    const page = await temporal.workflowService.listWorkflowExecutions({ ...request, nextPageToken });
    for (const { execution, type, memo } of page.executions) {
      const field = memo?.fields?.[RELEASE_MEMO_KEY];
      const [release = 1] = (await decode(temporal, field && [field])) as number[];
      if (release < FORMAT) older.push({ workflowId: execution!.workflowId!, type: type!.name! });
    }
    ({ nextPageToken } = page);
  } while (nextPageToken.length > 0);
  return older;
}

/** False once there is none to wake. */
async function wakeEach(temporal: Client, project: string, stop: AbortSignal): Promise<boolean> {
  const older = await listOlder(temporal, project);
  for (const { workflowId, type } of older) {
    stop.throwIfAborted();
    // One whose workflow task keeps failing would only pile signals up.
    if ((await describeIfAny(temporal, workflowId))?.raw.pendingWorkflowTask) continue;
    const handle = temporal.workflow.getHandle(workflowId);
    const nothing: OrdersMessage = { orders: [] };
    await ifFound(type === run ? handle.signal(RUN_SIGNALS.orders, nothing) : handle.signal(WAKE_SIGNAL));
  }
  return older.length > 0;
}

/** Goes on until none is left, since a worker of that release may take the workflow task, or Temporal be away. */
export async function wakeOlder(temporal: Client, project: string, stop: AbortSignal): Promise<void> {
  let pause = PAUSE_MS.first;
  while (!stop.aborted && (await wakeEach(temporal, project, stop).catch(() => true))) {
    await sleep(pause, undefined, { signal: stop }).catch(() => {});
    pause = Math.min(2 * pause, PAUSE_MS.most);
  }
}
