import { runPath } from '../data/paths.js';
import { countStates, describeCounts, formatCount, shownState } from '../data/states.js';
import type { DagFacts, DagOverview } from '../data/types.js';
import { Columns } from '../parts/controls.js';
import { Badge, CountsBar } from '../parts/state.js';
import { LogicalDate, Relative } from '../parts/time.js';
import { DagCells, FamilyCells, ownerOf, RunStrip } from './cells.js';
import type { Row } from './families.js';

export const DagTable = ({ rows }: { rows: Row<DagOverview>[] }) => (
  <table className="dags">
    <Columns names={['On', 'DAG', 'Schedule', 'Recent runs', 'Last run', 'Next run', 'Owner']} />
    <tbody>
      {rows.map(({ family, dags }) => (
        <tr key={dags[0].dagId}>
          {family ? <Family family={family} dags={dags} /> : <Dag dag={dags[0]} />}
          <td>
            <span className="clipped schedule">{ownerOf(dags)}</span>
          </td>
        </tr>
      ))}
    </tbody>
  </table>
);

const Dag = ({ dag }: { dag: DagOverview }) => (
  <>
    <DagCells dag={dag} />
    <td>
      <RunStrip dag={dag} runs={dag.recent.map((run) => ({ ...run, logicalDate: new Date(run.date).toISOString() }))} />
    </td>
    <td>
      {dag.lastRun && (
        <a className="last-run" href={runPath(dag.lastRun)}>
          <Badge state={shownState(dag.lastRun)} />
          <LogicalDate time={dag.lastRun.logicalDate} zone={dag} />
        </a>
      )}
      {dag.queuedRuns > 0 && <div className="muted">{formatCount(dag.queuedRuns)} queued</div>}
    </td>
    <td data-label="Next">
      <NextRun dag={dag} />
    </td>
  </>
);

function Family({ family, dags }: { family: string; dags: DagOverview[] }) {
  const counts = countStates(dags.flatMap(({ lastRun }) => (lastRun ? shownState(lastRun) : [])));
  const [next] = dags
    .filter((dag) => dag.nextRun && !dag.paused)
    .sort((a, b) => a.nextRun!.eligibleAt.localeCompare(b.nextRun!.eligibleAt));
  return (
    <>
      <FamilyCells family={family} dags={dags} />
      <td>{describeCounts(counts) ? <CountsBar counts={counts} /> : <span className="muted">No runs</span>}</td>
      <td>{describeCounts(counts)}</td>
      <td data-label="Next">{next ? <NextRun dag={next} /> : <span className="muted">None</span>}</td>
    </>
  );
}

export function NextRun({ dag }: { dag: DagFacts }) {
  if (dag.retired) return <span className="muted">Retired</span>;
  if (dag.paused) return <span className="muted">Paused</span>;
  if (dag.nextRun) return <Relative time={dag.nextRun.eligibleAt} zone={dag.timezone} />;
  if (dag.awaitedAssets.length > 0)
    return <span className="clipped schedule">After {dag.awaitedAssets.join(', ')}</span>;
  return <span className="muted">{dag.consumes.length > 0 ? 'On assets' : 'None'}</span>;
}
