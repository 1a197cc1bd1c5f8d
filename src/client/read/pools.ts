import { POOL_SIGNALS } from '../../protocol/pool.js';
import { readPool, readPools, signalPool } from '../../temporal/pools.js';
import type { ClientContext } from '../../temporal/context.js';
import { projectDags } from './open-dag.js';
import type { PoolClaim, PoolReport } from '../types.js';
import { holdersOf, lineOf, type OwnedClaim, type PoolMemo } from '../../core/pool/index.js';

function claimReport({
  borrower: { dagId, runId },
  claim: { task, priority, since, heldSince },
}: OwnedClaim): PoolClaim {
  return { dagId, runId, task, priority, since: new Date(heldSince ?? since).toISOString() };
}

function poolReport({ pool, waiting }: PoolMemo): PoolReport {
  const { name, slots } = pool;
  return { name, slots, holders: holdersOf(pool).map(claimReport), waiters: lineOf(pool).map(claimReport), waiting };
}

/** The pools that the project's DAGs name or its runs still use, by name. It needs no worker. */
export async function listPools(ctx: ClientContext): Promise<PoolReport[]> {
  const named = (await projectDags(ctx)).flatMap(({ pools }) => pools.map(({ name }) => name));
  // With no worker, a keeper has yet to name the pool of the latest deploy, and that pool is behind too.
  return (await readPools(ctx.temporal, ctx.project, named))
    .filter(({ state: { pool }, behind }) => named.includes(pool.name) || holdersOf(pool).length > 0 || behind)
    .map(({ state }) => poolReport(state));
}

/** Creates the pool or gives it a new size, with no worker. The same size again changes nothing. */
export async function resizePool({ temporal, project }: ClientContext, name: string, slots: number): Promise<void> {
  const found = await readPool(temporal, project, name);
  if (found?.open && !found.behind && found.state.pool.slots === slots) return;
  await signalPool(temporal, { project, name, slots }, POOL_SIGNALS.resize, slots);
}
