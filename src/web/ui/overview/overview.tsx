import { X } from 'lucide-react';
import { PACE, useApi } from '../data/api.js';
import { useQueryString, useTitle } from '../data/location.js';
import { withQuery } from '../data/paths.js';
import type { DagSummary, RunSummary } from '../data/types.js';
import { Pager, SearchBox } from '../parts/controls.js';
import { Empty, Loaded } from '../parts/status.js';
import { DagTable, DayTable } from './dag-table.js';
import { Faults } from './faults.js';

const PAGE = 50;

const lastOutcome = (dag: DagSummary) => dag.recentRuns.findLast((run) => !['queued', 'running'].includes(run.state));

/** Given one day's runs, they speak of that day. */
function filtersFor(runs: RunSummary[] | undefined) {
  const hasRun = (state: RunSummary['state']) => {
    const dagIds = new Set(runs?.filter((run) => run.state === state).map(({ dagId }) => dagId));
    return runs && ((dag: DagSummary) => dagIds.has(dag.dagId));
  };
  const filters: { id?: string; name: string; test: (dag: DagSummary) => boolean }[] = [
    { name: 'All', test: () => true },
    { id: 'failing', name: 'Failing', test: hasRun('failed') ?? ((dag) => lastOutcome(dag)?.state === 'failed') },
    { id: 'running', name: 'Running', test: hasRun('running') ?? ((dag) => dag.activeRuns > 0) },
    { id: 'paused', name: 'Paused', test: (dag) => dag.paused && !dag.retired },
  ];
  return filters;
}

function matches(dag: DagSummary, search: string): boolean {
  const text = [dag.dagId, dag.description, dag.owner, ...dag.tags].join(' ').toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function Overview() {
  const { query, change } = useQueryString();
  const { search = '', tag = '', day = '', show } = query;
  const answer = useApi<DagSummary[]>('/dags', {
    pace: (dags) => (dags.some((dag) => dag.activeRuns > 0) ? 2 * PACE.live : PACE.idle),
  });
  const runsOfDay = useApi<RunSummary[]>(day ? withQuery('/runs', { date: day }) : undefined);
  useTitle(day, 'DAGs');

  const all = answer.data ?? [];
  const found = all.filter((dag) => matches(dag, search) && (!tag || dag.tags.includes(tag)));
  const filters = filtersFor(day ? (runsOfDay.data ?? []) : undefined);
  const listed = found.filter(filters.find(({ id }) => id === show)?.test ?? Boolean);
  const offset = Number(query.offset) > 0 && Number(query.offset) < listed.length ? Number(query.offset) : 0;
  const page = listed.slice(offset, offset + PAGE);
  const narrow = (changes: typeof query) => change({ ...changes, offset: undefined });

  return (
    <div className="page">
      <h1>DAGs</h1>
      <Faults />
      <div className="toolbar">
        <SearchBox label="Search DAGs" value={search} onChange={(search) => narrow({ search })} />
        <div className="segments" role="group" aria-label="Show">
          {filters.map(({ id, name, test }) => (
            <button key={name} aria-pressed={id === show} onClick={() => narrow({ show: id })}>
              {name} <span className="muted number">{found.filter(test).length}</span>
            </button>
          ))}
        </div>
        <select aria-label="Tag" value={tag} onChange={(event) => narrow({ tag: event.target.value })}>
          <option value="">All tags</option>
          {[...new Set(all.flatMap((dag) => dag.tags))].sort().map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <label className="inline push">
          One day
          <input type="date" value={day} onChange={(event) => change({ day: event.target.value })} />
        </label>
        {day && (
          <button className="quiet" aria-label="Show recent runs" onClick={() => change({ day: undefined })}>
            <X />
          </button>
        )}
      </div>
      <div className="card scrolls">
        <Loaded answer={answer} what="DAGs">
          {() =>
            all.length === 0 ? (
              <Empty title="No DAGs are deployed">
                Run <code>tempodag deploy</code> in your project, or <code>tempodag init</code> to start one.
              </Empty>
            ) : page.length === 0 && (!day || runsOfDay.data) ? (
              <Empty title="No DAG matches">
                <a href="/">Clear the filters</a>
              </Empty>
            ) : day ? (
              <Loaded answer={runsOfDay} what="that day’s runs">
                {(runs) => <DayTable dags={page} day={day} runs={runs} />}
              </Loaded>
            ) : (
              <DagTable dags={page} />
            )
          }
        </Loaded>
      </div>
      <Pager offset={offset} size={PAGE} total={listed.length} onChange={(offset) => change({ offset })} />
    </div>
  );
}
