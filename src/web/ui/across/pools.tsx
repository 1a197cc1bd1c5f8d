import { Fragment, useState } from 'react';
import { PACE, useApi } from '../data/api.js';
import { useQueryString, useTitle } from '../data/location.js';
import { runOfId, runPath, taskPath } from '../data/paths.js';
import { formatCount, plural } from '../data/states.js';
import type { DagOverview, PoolClaim, PoolReport } from '../data/types.js';
import { Columns, Pager } from '../parts/controls.js';
import { Badge, CountsBar } from '../parts/state.js';
import { Empty, Loaded } from '../parts/status.js';
import { Elapsed, LogicalDate } from '../parts/time.js';
import type { Zone } from '../data/time.js';

const WAITERS_SHOWN = 25;

export function PoolsPage() {
  const answer = useApi<PoolReport[]>('/pools', { pace: 2 * PACE.live });
  const dags = useApi<DagOverview[]>('/overview', { pace: PACE.slow }).data;
  const zones = new Map(dags?.map((dag) => [dag.dagId, dag]));
  const wanted = useQueryString().query.pool;
  useTitle('Pools');

  return (
    <div className="page">
      <h1>Pools</h1>
      <Loaded answer={answer} what="pools">
        {(pools) =>
          pools.length === 0 ? (
            <Empty title="No pools">
              Give a task <code>pool('warehouse', 4)</code> to limit how many like it run at once, across DAGs.
            </Empty>
          ) : (
            pools
              .toSorted((a, b) => Number(b.name === wanted) - Number(a.name === wanted))
              .map((pool) => <Pool key={pool.name} pool={pool} zones={zones} />)
          )
        }
      </Loaded>
    </div>
  );
}

function Pool({ pool, zones }: { pool: PoolReport; zones: Map<string, Zone> }) {
  const { name, slots, holders, waiting } = pool;
  const [turned, setOffset] = useState(0);
  const offset = turned < pool.waiters.length ? turned : 0;
  const waiters = pool.waiters.slice(offset, offset + WAITERS_SHOWN);
  const rows = (claims: PoolClaim[], state: 'running' | 'queued') =>
    claims.map(({ dagId, runId, task, priority, since, more }, index) => (
      <Fragment key={`${state} ${index}`}>
        <tr>
          <td>
            <Badge state={state} />
          </td>
          <td className="grows">
            <a className="name" href={taskPath(runOfId(runId), task)}>
              {task}
            </a>
          </td>
          <td className="wraps">{dagId}</td>
          <td>
            <LogicalDate time={runOfId(runId).logicalDate} zone={zones.get(dagId) ?? 'UTC'} />
          </td>
          <td data-label="Priority">{priority}</td>
          <td>
            <Elapsed of={{ startedAt: since }} />
          </td>
        </tr>
        {more && (
          <tr className="continues">
            <td />
            <td className="muted" colSpan={5}>
              Then <a href={runPath(runOfId(runId))}>{plural(more, 'more task')} of this run</a>. Each goes before any
              waiter that became ready later.
            </td>
          </tr>
        )}
      </Fragment>
    ));
  const unlisted = pool.waiters.reduce((left, { more = 0 }) => left - 1 - more, waiting);

  return (
    <section className="card scrolls pool" aria-label={name}>
      <header>
        <h2>{name}</h2>
        <span aria-hidden>
          <CountsBar counts={{ running: holders.length, pending: Math.max(0, slots - holders.length) }} />
        </span>
        <span className="muted">
          {holders.length} of {plural(slots, 'slot')} held, {formatCount(waiting)} waiting
          {pool.rate && `, at most ${pool.rate}`}
        </span>
      </header>
      {holders.length + waiters.length > 0 && (
        <table className="stacks">
          <Columns names={['State', 'Task', 'DAG', 'Run', 'Priority', 'For']} />
          <tbody>
            {rows(holders, 'running')}
            {rows(waiters, 'queued')}
          </tbody>
        </table>
      )}
      {(pool.waiters.length > WAITERS_SHOWN || unlisted > 0) && (
        <footer className="muted">
          <Pager offset={offset} size={WAITERS_SHOWN} total={pool.waiters.length} onChange={setOffset} />
          {unlisted > 0 && `Only the front of the line is listed. Behind it are ${plural(unlisted, 'more task')}.`}
        </footer>
      )}
    </section>
  );
}
