import { useState } from 'react';
import { CancelBackfill } from '../actions/decisions.js';
import { PACE, useApi } from '../data/api.js';
import { useTitle } from '../data/location.js';
import { dagPath, withQuery } from '../data/paths.js';
import { formatCount } from '../data/states.js';
import type { BackfillReport, DagFacts } from '../data/types.js';
import { Columns, Pager } from '../parts/controls.js';
import { Badge, CountsBar, CountsList } from '../parts/state.js';
import { Empty, Loaded } from '../parts/status.js';
import { LogicalDate, Relative } from '../parts/time.js';
import type { Zone } from '../data/time.js';

const PAGE = 50;

const useBackfills = (dagId?: string) =>
  useApi<BackfillReport[]>(withQuery('/backfills', { dagId }), {
    pace: (backfills) => (backfills.some(({ state }) => state === 'running') ? PACE.live : PACE.idle),
  });

export function BackfillsPage() {
  const dags = useApi<DagFacts[]>('/overview', { pace: PACE.slow });
  // Asked here, so that both are answered from one listing.
  useBackfills();
  useTitle('Backfills');
  return (
    <div className="page">
      <h1>Backfills</h1>
      <Loaded answer={dags} what="backfills">
        {(all) => <Backfills dags={all} />}
      </Loaded>
    </div>
  );
}

/** Those that are running come first, then the newest. */
const byInterest = (a: BackfillReport, b: BackfillReport) =>
  Number(b.state === 'running') - Number(a.state === 'running') || b.createdAt.localeCompare(a.createdAt);

export function Backfills({ dags, only }: { dags: DagFacts[]; only?: string }) {
  const answer = useBackfills(only);
  const [offset, setOffset] = useState(0);
  const zones = new Map(dags.map((dag) => [dag.dagId, dag]));

  return (
    <>
      <div className="card scrolls">
        <Loaded answer={answer} what="backfills">
          {(backfills) =>
            backfills.length === 0 ? (
              <Empty title="No backfills">A backfill runs a range of past dates. Start one from a DAG’s page.</Empty>
            ) : (
              <table className="stacks">
                <Columns names={['Backfill', 'State', 'Dates', 'Progress', 'Runs', 'Started', '']} />
                <tbody>
                  {backfills
                    .toSorted(byInterest)
                    .slice(offset, offset + PAGE)
                    .map((backfill) => (
                      <BackfillRow
                        key={`${backfill.dagId}/${backfill.id}`}
                        backfill={backfill}
                        zone={zones.get(backfill.dagId) ?? 'UTC'}
                      />
                    ))}
                </tbody>
              </table>
            )
          }
        </Loaded>
      </div>
      <Pager offset={offset} size={PAGE} total={answer.data?.length ?? 0} onChange={setOffset} />
    </>
  );
}

function BackfillRow({ backfill, zone }: { backfill: BackfillReport; zone: Zone }) {
  const { dagId, state, total, succeeded, failed, cancelled, running, queued, reprocess, maxActive } = backfill;
  const counts = { success: succeeded, failed, cancelled, running, queued };
  const settings = [
    backfill.rerun ? 'rerun' : reprocess !== 'none' && `reprocess ${reprocess}`,
    backfill.intervalsPerRun && `up to ${backfill.intervalsPerRun} intervals in a run`,
    backfill.reverse && 'newest first',
    maxActive && `${backfill.atOnce} at once`,
  ];
  return (
    <tr>
      <td className="wraps">
        <a className="name" href={withQuery(dagPath(dagId), { to: backfill.to })}>
          {dagId}
        </a>
        <div className="muted">{backfill.id}</div>
      </td>
      <td>{state !== 'dry_run' && <Badge state={state} />}</td>
      <td>
        <LogicalDate time={backfill.from} zone={zone} /> to <LogicalDate time={backfill.to} zone={zone} />
        <div className="muted">{settings.filter(Boolean).join(', ')}</div>
      </td>
      <td className="grows">
        <CountsBar counts={counts} />
        <div className="muted">
          {formatCount(succeeded + failed)} of {formatCount(total)} finished
          {cancelled > 0 && `, ${formatCount(cancelled)} cancelled`}
          {backfill.leftToOthers && `, ${formatCount(backfill.leftToOthers)} left to other requests`}
        </div>
      </td>
      <td>
        <CountsList counts={counts} />
      </td>
      <td>
        <Relative time={backfill.createdAt} zone={zone} />
      </td>
      <td>
        <CancelBackfill backfill={backfill} />
      </td>
    </tr>
  );
}
