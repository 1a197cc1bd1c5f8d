import { useMemo } from 'react';
import { type Answer, useApi } from '../data/api.js';
import { dagPath, withQuery } from '../data/paths.js';
import { type Counts, countStates, describeCounts, shownState, totalOf } from '../data/states.js';
import type { DagOverview, RunSummary, UnrunDates } from '../data/types.js';
import { Columns } from '../parts/controls.js';
import { CountsBar } from '../parts/state.js';
import { DagCells, FamilyCells, ownerOf, RunStrip } from './cells.js';
import type { Row } from './families.js';

/** A day of more runs than this is one bar, since part of a strip would hide the rest. */
const MOST_IN_A_STRIP = 48;

/** One day of every DAG, each in its own zone. */
export interface Day {
  name: string;
  runsOf(dagId: string): RunSummary[];
  missingOf(dagId: string): number;
}

export function useDay(name: string): Answer<Day> {
  const runs = useApi<RunSummary[]>(name ? withQuery('/runs', { date: name, times: false }) : undefined);
  const unrun = useApi<UnrunDates[]>(name ? withQuery('/unrun', { date: name }) : undefined);
  const data = useMemo((): Day | undefined => {
    if (!runs.data || !unrun.data) return undefined;
    const byDag = new Map(runs.data.map(({ dagId }) => [dagId, [] as RunSummary[]]));
    for (const run of runs.data) byDag.get(run.dagId)!.push(run);
    const missing = new Map<string, number>();
    for (const { dagId, count } of unrun.data) missing.set(dagId, (missing.get(dagId) ?? 0) + count);
    return { name, runsOf: (dagId) => byDag.get(dagId) ?? [], missingOf: (dagId) => missing.get(dagId) ?? 0 };
  }, [name, runs.data, unrun.data]);
  return { data, error: runs.error ?? unrun.error };
}

export const DayTable = ({ rows, day }: { rows: Row<DagOverview>[]; day: Day }) => (
  <table className="dags">
    <Columns names={['On', 'DAG', 'Schedule', `Runs of ${day.name}`, 'Outcome', 'Owner']} />
    <tbody>
      {rows.map(({ family, dags }) => {
        const [dag] = dags;
        const runs = dags.flatMap(({ dagId }) => day.runsOf(dagId));
        const missing = dags.reduce((sum, { dagId }) => sum + day.missingOf(dagId), 0);
        const counts: Counts = { ...countStates(runs.map(shownState)), missing };
        // A strip has no place for the dates that never ran, and would look whole.
        const isStrip = !family && missing === 0 && runs.length > 0 && runs.length <= MOST_IN_A_STRIP;
        return (
          <tr key={dag.dagId}>
            {family ? <FamilyCells family={family} dags={dags} /> : <DagCells dag={dag} />}
            <td>
              {isStrip ? (
                <RunStrip dag={dag} runs={runs} />
              ) : totalOf(counts) > 0 ? (
                <CountsBar counts={counts} />
              ) : (
                <span className="muted">Nothing was due</span>
              )}
            </td>
            <td>
              {family
                ? describeCounts(counts)
                : totalOf(counts) > 0 && (
                    <a href={withQuery(dagPath(dag.dagId), { to: day.name })}>{describeCounts(counts)}</a>
                  )}
            </td>
            <td>
              <span className="clipped schedule">{ownerOf(dags)}</span>
            </td>
          </tr>
        );
      })}
    </tbody>
  </table>
);
