import { X } from 'lucide-react';
import { Attention, useAttention } from '../attention/attention.js';
import { PACE, useApi } from '../data/api.js';
import { useQueryString, useTitle } from '../data/location.js';
import type { DagOverview } from '../data/types.js';
import { Filter, Pager, SearchBox } from '../parts/controls.js';
import { Empty, Loaded } from '../parts/status.js';
import { DagTable } from './dag-table.js';
import { type Day, DayTable, useDay } from './day-table.js';
import { familyOf, foldFamilies, type Row } from './families.js';

const PAGE = 50;

/** Given one day's runs, they speak of that day. */
function filtersFor(day: Day | undefined) {
  const onDay = (state: 'failed' | 'running') =>
    day && (({ dagId }: DagOverview) => day.runsOf(dagId).some((run) => run.state === state));
  const filters: { id?: string; name: string; test: (dag: DagOverview) => boolean }[] = [
    { name: 'All', test: () => true },
    { id: 'failing', name: 'Failing', test: onDay('failed') ?? ((dag) => dag.failedRuns > 0) },
    day
      ? { id: 'missing', name: 'Missing', test: ({ dagId }) => day.missingOf(dagId) > 0 }
      : { id: 'late', name: 'Late', test: (dag) => dag.lateRuns > 0 },
    {
      id: 'stale',
      name: 'Stale',
      test: (dag) => (day ? day.runsOf(dag.dagId).some((run) => run.stale) : dag.staleRuns > 0),
    },
    { id: 'running', name: 'Running', test: onDay('running') ?? ((dag) => dag.activeRuns > 0) },
    { id: 'paused', name: 'Paused', test: (dag) => dag.paused && !dag.retired },
  ];
  return filters;
}

function matches(dag: DagOverview, search: string): boolean {
  const text = [dag.dagId, dag.description, dag.owner, ...dag.tags].join(' ').toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function Overview() {
  const { query, change } = useQueryString();
  const { search = '', tag = '', owner = '', family = '', day = '' } = query;
  const answer = useApi<DagOverview[]>('/overview', {
    pace: (dags) => (dags.some((dag) => dag.activeRuns > 0) ? 2 * PACE.live : PACE.idle),
  });
  const attention = useAttention({ owner });
  const ofDay = useDay(day);
  useTitle(day, 'DAGs');

  const all = answer.data ?? [];
  const found = all.filter(
    (dag) =>
      matches(dag, search) &&
      (!tag || dag.tags.includes(tag)) &&
      (!owner || dag.owner === owner) &&
      (!family || familyOf(dag.dagId) === family),
  );
  const filters = filtersFor(ofDay.data);
  const chosen = filters.find(({ id }) => id === query.show) ?? filters[0]!;
  // A count that could not be read is not 0, and an old one must not pass for today's.
  const counted = answer.data && !answer.error && (!day || ofDay.data);
  const listed = found.filter(chosen.test);
  const rows =
    family || search.trim() ? listed.map((dag): Row<DagOverview> => ({ dags: [dag] })) : foldFamilies(listed);
  const offset = Number(query.offset) > 0 && Number(query.offset) < rows.length ? Number(query.offset) : 0;
  const page = rows.slice(offset, offset + PAGE);
  const narrow = (changes: typeof query) => change({ ...changes, offset: undefined });
  const owners = all.flatMap((dag) => dag.owner ?? []).sort();

  return (
    <div className="page">
      <Attention answer={attention} />
      <h1>DAGs</h1>
      <div className="toolbar">
        <SearchBox label="Search DAGs" value={search} onChange={(search) => narrow({ search })} />
        <div className="segments" role="group" aria-label="Show">
          {filters.map(({ id, name, test }) => (
            <button key={name} aria-pressed={id === chosen.id} onClick={() => narrow({ show: id })}>
              {name} {counted && <span className="muted number">{found.filter(test).length}</span>}
            </button>
          ))}
        </div>
        <Filter
          label="Tag"
          all="All tags"
          choices={all.flatMap((dag) => dag.tags).sort()}
          value={tag}
          onChange={(tag) => narrow({ tag })}
        />
        {(owner || owners.length > 0) && (
          <Filter
            label="Owner"
            all="All owners"
            choices={owners}
            value={owner}
            onChange={(owner) => narrow({ owner })}
          />
        )}
        {family && (
          <button title="Show every family" onClick={() => narrow({ family: undefined })}>
            <span className="clipped">Family {family}</span> <X />
          </button>
        )}
        <div className="row push">
          <label className="inline">
            One day
            <input type="date" value={day} onChange={(event) => change({ day: event.target.value })} />
          </label>
          {day && (
            <button className="quiet" aria-label="Show recent runs" onClick={() => change({ day: undefined })}>
              <X />
            </button>
          )}
        </div>
      </div>
      <div className="card scrolls">
        <Loaded answer={answer} what="DAGs">
          {() =>
            all.length === 0 ? (
              <Empty title="No DAGs are deployed">
                Run <code>tempodag deploy</code> in your project, or <code>tempodag init</code> to start one.
              </Empty>
            ) : page.length === 0 && (!day || ofDay.data) ? (
              <Empty title="No DAG matches">
                <a href="/">Clear the filters</a>
              </Empty>
            ) : day ? (
              <Loaded answer={ofDay} what="that day’s runs">
                {(loaded) => <DayTable rows={page} day={loaded} />}
              </Loaded>
            ) : (
              <DagTable rows={page} />
            )
          }
        </Loaded>
      </div>
      <Pager offset={offset} size={PAGE} total={rows.length} onChange={(offset) => change({ offset })} />
    </div>
  );
}
