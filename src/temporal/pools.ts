import type { Client } from '@temporalio/client';
import { poolId, taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import type { PoolSize, PoolUsage } from '../protocol/pool.js';
import { readService, signalService } from './service.js';
import { memoOf, migratePoolMemo, holdersOf, newPool, type PoolStart } from '../core/pool/index.js';

/** Its size is for a pool that does not exist yet. */
export interface PoolSpec extends PoolSize {
  project: string;
  name: string;
}

const poolAt = (workflowId: string) => ({ workflowId, migrate: migratePoolMemo });

export const readPool = (temporal: Client, project: string, name: string) =>
  readService(temporal, poolAt(poolId(project, name)));

/** The project's pools that are running, by name. Temporal's listing lags, so name in `known` those that must appear. */
export async function readPools(temporal: Client, project: string, known: string[] = []) {
  const ids = new Set(known.map((name) => poolId(project, name)));
  const query =
    `WorkflowType = "${WORKFLOW_TYPES.pool}" AND ExecutionStatus = "Running" ` +
    `AND TaskQueue = ${JSON.stringify(taskQueue(project))}`;
  for await (const { workflowId } of temporal.workflow.list({ query })) ids.add(workflowId);
  const pools = await Promise.all([...ids].sort().map((id) => readService(temporal, poolAt(id))));
  return pools.flatMap((pool) => pool ?? []);
}

export async function readPoolUsage(temporal: Client, project: string): Promise<PoolUsage[]> {
  return (await readPools(temporal, project)).map(({ state: { pool, waiting } }) => {
    return { name: pool.name, slots: pool.slots, held: holdersOf(pool).length, waiting };
  });
}

/** Starts the pool if it is not running. One that was terminated comes back with its size and its holders. */
export async function signalPool(temporal: Client, spec: PoolSpec, name: string, payload: unknown): Promise<void> {
  const { project } = spec;
  await signalService(temporal, poolAt(poolId(project, spec.name)), { name, payload }, (last) => {
    const pool = last?.state.pool ?? newPool(project, spec.name, spec);
    const argument: PoolStart = { pool, backlog: last?.backlog };
    return { workflowType: WORKFLOW_TYPES.pool, taskQueue: taskQueue(project), state: memoOf(pool), argument };
  });
}
