import { ChevronLeft, ChevronRight, RotateCw } from 'lucide-react';
import { useState } from 'react';
import { RUN_STATES } from '../../../protocol/report.js';
import { Backfill } from '../actions/backfill.js';
import { Opener } from '../actions/dialog.js';
import { RerunDatesDialog } from '../actions/rerun-dates.js';
import { PACE, useApi, useInfo } from '../data/api.js';
import { useQueryString } from '../data/location.js';
import { dagPath, withQuery } from '../data/paths.js';
import { countStates, isOpen, plural, shownState, statesIn } from '../data/states.js';
import { inZone, isDay, useZone, zoneName } from '../data/time.js';
import type { DagDetail, GridColumn, UnrunDates } from '../data/types.js';
import { Filter, SearchBox } from '../parts/controls.js';
import { Legend } from '../parts/state.js';
import { Empty, Loaded, Notice } from '../parts/status.js';
import { DateSpan } from '../parts/time.js';
import { type Chosen, type Column, columnsOf, isChosen } from './columns.js';
import { GridTable, stateIn } from './grid-table.js';

/** As many runs as fit beside the task names. */
const COLUMNS = Math.max(10, Math.min(50, Math.floor((innerWidth - 340) / 26)));

export function useGrid(dagId: string | undefined) {
  const { to, state } = useQueryString().query;
  const filter = state === 'stale' ? { stale: true } : { state };
  const runs = useApi<GridColumn[]>(dagId && withQuery(`${dagPath(dagId)}/grid`, { to, ...filter, limit: COLUMNS }), {
    keep: true,
    pace: (columns) => (columns.some((run) => isOpen(run.state) || run.unanswered) ? 2 * PACE.live : PACE.idle),
  });
  const unrun = useApi<UnrunDates[]>(dagId && !state ? withQuery('/unrun', { dagId }) : undefined, {
    renewOn: runs.data && `${runs.data.length} ${runs.data[0]?.runId} ${runs.data.at(-1)?.runId}`,
  });
  return { ...runs, unrun: unrun.data ?? [] };
}

export function Grid({ dag, answer }: { dag: DagDetail; answer: ReturnType<typeof useGrid> }) {
  const { query, change } = useQueryString();
  const { to, state = '', search = '' } = query;
  const shown = useZone(dag);
  const canAct = useInfo()?.readOnly === false && !dag.retired;
  /** The pages that "Older" has left. */
  const [newer, setNewer] = useState<(string | undefined)[]>([]);
  const [chosen, setChosen] = useState<Chosen>();
  const runs = answer.data ?? [];
  const unanswered = runs.filter((run) => run.unanswered).length;
  // A bare day is the DAG's own, as on the command line.
  const isPast = (time: string) =>
    to !== undefined && (isDay(to) ? inZone(time, dag).toISODate()! > to : Date.parse(time) > Date.parse(to));
  const columns = columnsOf(
    runs,
    answer.unrun.filter(({ from }) => !isPast(from)),
    runs.length < COLUMNS,
  );

  const turnTo = (to: string | undefined, trail: typeof newer) => {
    setNewer(trail);
    change({ to });
  };
  const older = () => turnTo(new Date(Date.parse(runs[0]!.logicalDate) - 1).toISOString(), [...newer, to]);
  // A run on an earlier deploy may have tasks that the DAG has since lost.
  const tasks = new Set([...dag.tasks.map(({ id }) => id), ...runs.flatMap((run) => Object.keys(run.tasks))]);
  const states = countStates(
    columns.flatMap(({ run }) =>
      run ? [shownState(run), ...Object.keys(run.tasks).flatMap((task) => stateIn(run, task) ?? [])] : 'missing',
    ),
  );

  return (
    <>
      <div className="toolbar">
        <SearchBox label="Filter tasks" value={search} onChange={(search) => change({ search })} />
        <Filter
          label="Run state"
          all="All runs"
          choices={[...RUN_STATES, 'stale']}
          value={state}
          onChange={(state) => change({ state })}
        />
        <label className="inline push" title={zoneName(shown)}>
          Up to
          <input
            type="date"
            value={(to && (isDay(to) ? to : inZone(to, shown).toISODate())) ?? ''}
            onChange={({ target: { value } }) =>
              turnTo(value && shown === 'UTC' ? `${value}T23:59:59.999Z` : value, [])
            }
          />
        </label>
        <button disabled={runs.length < COLUMNS || answer.stale} onClick={older}>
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
              dag={dag}
              loading={answer.stale}
              chosen={chosen}
              onChoose={canAct ? setChosen : undefined}
            />
          )
        }
      </Loaded>
      {unanswered > 0 && (
        <Notice tone="info">
          The tasks of {plural(unanswered, 'run')} are missing or out of date. They need a worker, and none has answered
          yet.
        </Notice>
      )}
      {chosen && <Range dag={dag} dates={chosen} columns={columns} onClear={() => setChosen(undefined)} />}
      {answer.data && <Legend states={statesIn(states)} />}
    </>
  );
}

function Range({
  dag,
  dates,
  columns,
  onClear,
}: {
  dag: DagDetail;
  dates: Chosen;
  columns: Column[];
  onClear: () => void;
}) {
  const onlyFailed = columns.some((column) => isChosen(column, dates) && column.run?.state === 'failed');
  return (
    <div className="toolbar" role="group" aria-label="Chosen dates">
      <strong>
        <DateSpan {...dates} zone={dag} />
      </strong>
      <Opener
        label={
          <>
            <RotateCw /> Rerun these
          </>
        }
      >
        {(close) => (
          <RerunDatesDialog dagId={dag.dagId} zone={dag} dates={dates} onlyFailed={onlyFailed} onClose={close} />
        )}
      </Opener>
      <Backfill dag={dag} dates={dates} />
      <button className="quiet" onClick={onClear}>
        Clear
      </button>
    </div>
  );
}
