import { serverNow } from '../../base/clock.js';
import { POOL_SIGNALS, type PoolSize, resizeMessage, sameSize } from '../../protocol/pool.js';
import { formatRate } from '../../timetable/rate.js';
import { readPool, readPools, signalPool } from '../../temporal/pools.js';
import type { ClientContext } from '../../temporal/context.js';
import { projectDags } from './open-dag.js';
import type { PoolClaim, PoolReport } from '../types/index.js';
import { holdersOf, nextGrant, type OwnedClaim, type PoolMemo, waitersOf } from '../../core/pool/index.js';

function claimReport({
  borrower: { dagId, runId },
  claim: { task, priority, since, heldSince },
}: OwnedClaim): PoolClaim {
  return { dagId, runId, task, priority, since: new Date(heldSince ?? since).toISOString() };
}

/** A run tells the pool of its first few waiters only. The rest follow them, ahead of what became ready later. */
function describeWaiters(waiters: OwnedClaim[]): PoolClaim[] {
  const lastOfRun = new Map(waiters.map((owned) => [owned.borrower, owned]));
  return waiters.map((owned) => {
    const { more } = owned.borrower;
    return { ...claimReport(owned), ...(more > 0 && lastOfRun.get(owned.borrower) === owned && { more }) };
  });
}

function poolReport({ pool, waiting }: PoolMemo): PoolReport {
  const { name, slots, rate } = pool;
  const next = nextGrant(pool);
  return {
    name,
    slots,
    ...(rate && { rate: formatRate(rate) }),
    ...(next > serverNow() && next < Infinity && { nextStart: new Date(next).toISOString() }),
    holders: holdersOf(pool).map(claimReport),
    waiters: describeWaiters(waitersOf(pool)),
    waiting,
  };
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
export async function resizePool({ temporal, project }: ClientContext, name: string, size: PoolSize): Promise<void> {
  const found = await readPool(temporal, project, name);
  if (found?.open && !found.behind && sameSize(found.state.pool, size)) return;
  await signalPool(temporal, { ...size, project, name }, POOL_SIGNALS.resize, resizeMessage(size));
}
