import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { RUN_STATES } from '../../../protocol/report.js';
import { type Answer, PACE, useApi } from '../data/api.js';
import { useQueryString } from '../data/location.js';
import { dagPath, withQuery } from '../data/paths.js';
import { countStates, isOpen, statesIn } from '../data/states.js';
import { inZone } from '../data/time.js';
import type { DagDetail, GridColumn } from '../data/types.js';
import { SearchBox } from '../parts/controls.js';
import { Legend } from '../parts/state.js';
import { Empty, Loaded } from '../parts/status.js';
import { GridTable } from './grid-table.js';

/** As many runs as fit beside the task names. */
const COLUMNS = Math.max(10, Math.min(50, Math.floor((innerWidth - 340) / 26)));

export function useGrid(dagId: string | undefined) {
  const { to, state } = useQueryString().query;
  return useApi<GridColumn[]>(dagId && withQuery(`${dagPath(dagId)}/grid`, { to, state, limit: COLUMNS }), {
    keep: true,
    pace: (columns) => (columns.some((run) => isOpen(run.state)) ? 2 * PACE.live : PACE.idle),
  });
}

export function Grid({ dag, answer }: { dag: DagDetail; answer: Answer<GridColumn[]> & { stale: boolean } }) {
  const { query, change } = useQueryString();
  const { to, state = '', search = '' } = query;
  /** The pages that "Older" has left. */
  const [newer, setNewer] = useState<(string | undefined)[]>([]);
  const columns = answer.data ?? [];

  const turnTo = (to: string | undefined, trail: typeof newer) => {
    setNewer(trail);
    change({ to });
  };
  const older = () => turnTo(new Date(Date.parse(columns[0]!.logicalDate) - 1).toISOString(), [...newer, to]);
  // A run on an earlier deploy may have tasks that the DAG has since lost.
  const tasks = new Set([...dag.tasks.map(({ id }) => id), ...columns.flatMap((run) => Object.keys(run.tasks))]);
  const states = countStates(columns.flatMap((run) => [run.state, ...Object.values(run.tasks)]));

  return (
    <>
      <div className="toolbar">
        <SearchBox label="Filter tasks" value={search} onChange={(search) => change({ search })} />
        <select aria-label="Run state" value={state} onChange={(event) => change({ state: event.target.value })}>
          <option value="">All runs</option>
          {RUN_STATES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <label className="inline push">
          Up to
          <input
            type="date"
            value={(to && inZone(to, dag).toISODate()) ?? ''}
            onChange={(event) => turnTo(event.target.value, [])}
          />
        </label>
        <button disabled={columns.length < COLUMNS || answer.stale} onClick={older}>
          <ChevronLeft /> Older
        </button>
        <button disabled={!to} onClick={() => turnTo(newer.at(-1), newer.slice(0, -1))}>
          {to && newer.length === 0 ? 'Latest' : 'Newer'} <ChevronRight />
        </button>
      </div>
      <Loaded answer={answer} what="runs">
        {() =>
          columns.length === 0 ? (
            <Empty title={to || state ? 'No runs match' : 'No runs yet'}>
              {to || state ? 'Try another date or state.' : 'Trigger one, or wait for the schedule.'}
            </Empty>
          ) : (
            <GridTable
              columns={columns}
              tasks={[...tasks].filter((id) => id.toLowerCase().includes(search.trim().toLowerCase()))}
              zone={dag}
              stale={answer.stale}
            />
          )
        }
      </Loaded>
      <Legend states={statesIn(states)} />
    </>
  );
}
