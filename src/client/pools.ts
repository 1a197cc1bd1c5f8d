import { holdersOf, lineOf, type Standing } from '../pool/pool.js';
import type { PoolMemo } from '../pool/memo.js';
import { poolId, taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import { POOL_SIGNALS } from '../protocol/pool.js';
import { describeIfAny } from '../temporal/describe.js';
import { poolMemoOf, signalPool } from '../temporal/pools.js';
import type { ClientContext } from './context.js';
import type { PoolClaim, PoolReport } from './types.js';

function claimReport({ borrower: { dagId, runId }, claim: { task, priority, since, heldSince } }: Standing): PoolClaim {
  return { dagId, runId, task, priority, since: new Date(heldSince ?? since).toISOString() };
}

function poolReport({ pool, waiting }: PoolMemo): PoolReport {
  const { name, slots } = pool;
  return { name, slots, holders: holdersOf(pool).map(claimReport), waiters: lineOf(pool).map(claimReport), waiting };
}

/** The project's pools by name, with no worker. Temporal's listing lags, so name in `known` those that must appear. */
export async function listPools({ temporal, project }: ClientContext, known: string[] = []): Promise<PoolReport[]> {
  const ids = new Set(known.map((name) => poolId(project, name)));
  const query =
    `WorkflowType = "${WORKFLOW_TYPES.pool}" AND ExecutionStatus = "Running" ` +
    `AND TaskQueue = ${JSON.stringify(taskQueue(project))}`;
  for await (const { workflowId } of temporal.workflow.list({ query })) ids.add(workflowId);
  const described = await Promise.all([...ids].sort().map((id) => describeIfAny(temporal, id)));
  return described.flatMap((execution) => poolMemoOf(execution) ?? []).map(poolReport);
}

/** Creates the pool or gives it a new size, with no worker. The same size again changes nothing. */
export async function resizePool({ temporal, project }: ClientContext, name: string, slots: number): Promise<void> {
  const described = await describeIfAny(temporal, poolId(project, name));
  // While a workflow task is pending, the memo may not show a size that is already on its way.
  const settled = described?.status.name === 'RUNNING' && !described.raw.pendingWorkflowTask;
  if (settled && poolMemoOf(described)?.pool.slots === slots) return;
  await signalPool(temporal, { project, name, slots }, POOL_SIGNALS.resize, slots);
}
