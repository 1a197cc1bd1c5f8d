import { TriangleAlert } from 'lucide-react';
import { PauseSwitch } from '../actions/pause.js';
import { dagPath, runPath, withQuery } from '../data/paths.js';
import { countStates, describeCounts } from '../data/states.js';
import { formatDate, useZone, type Zone } from '../data/time.js';
import type { DagSummary, RunSummary } from '../data/types.js';
import { moveByArrows } from '../parts/arrow-keys.js';
import { Columns } from '../parts/controls.js';
import { Badge } from '../parts/state.js';
import { LogicalDate, Relative } from '../parts/time.js';

export const DagTable = ({ dags }: { dags: DagSummary[] }) => (
  <table className="dags">
    <Columns names={['On', 'DAG', 'Schedule', 'Recent runs', 'Last run', 'Next run', 'Owner']} />
    <tbody>
      {dags.map((dag) => (
        <tr key={dag.dagId}>
          <DagCells dag={dag} />
          <td>
            <RunStrip runs={dag.recentRuns} zone={dag} />
          </td>
          <td>
            {dag.lastRun && (
              <a className="last-run" href={runPath(dag.lastRun)}>
                <Badge state={dag.lastRun.state} />
                <LogicalDate time={dag.lastRun.logicalDate} zone={dag} />
              </a>
            )}
            {dag.queuedRuns > 0 && <div className="muted">{dag.queuedRuns} queued</div>}
          </td>
          <td>
            <NextRun dag={dag} />
          </td>
          <td>{dag.owner}</td>
        </tr>
      ))}
    </tbody>
  </table>
);

const MOST_IN_A_DAY = 24;

export function DayTable({ dags, day, runs }: { dags: DagSummary[]; day: string; runs: RunSummary[] }) {
  const byDag = new Map(dags.map((dag) => [dag.dagId, [] as RunSummary[]]));
  for (const run of runs) byDag.get(run.dagId)?.push(run);

  return (
    <table className="dags">
      <Columns names={['On', 'DAG', 'Schedule', `Runs of ${day}`, 'Outcome', 'Owner']} />
      <tbody>
        {dags.map((dag) => {
          const own = byDag.get(dag.dagId)!;
          return (
            <tr key={dag.dagId}>
              <DagCells dag={dag} />
              <td>
                <RunStrip runs={own.slice(-MOST_IN_A_DAY)} zone={dag} />
              </td>
              <td>
                {own.length > 0 && (
                  <a href={withQuery(dagPath(dag.dagId), { to: day })}>
                    {describeCounts(countStates(own.map((run) => run.state)))}
                  </a>
                )}
              </td>
              <td>{dag.owner}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

const DagCells = ({ dag }: { dag: DagSummary }) => (
  <>
    <td>
      <PauseSwitch dag={dag} />
    </td>
    <td className="grows">
      <div className="row">
        <a className="name" href={dagPath(dag.dagId)}>
          {dag.dagId}
        </a>
        {dag.warnings.length > 0 && (
          <span className="warns" role="img" aria-label="Has warnings" title={dag.warnings.join('\n')}>
            <TriangleAlert />
          </span>
        )}
        {dag.tags.map((tag) => (
          <a key={tag} className="tag" href={withQuery('/', { tag })}>
            {tag}
          </a>
        ))}
      </div>
      <div className="muted clipped" title={dag.description}>
        {dag.description}
      </div>
    </td>
    <td>
      <code className="clipped schedule" title={dag.schedule}>
        {dag.schedule}
      </code>
      <div className="muted">{dag.timezone}</div>
    </td>
  </>
);

function RunStrip({ runs, zone }: { runs: RunSummary[]; zone: Zone }) {
  const shown = useZone(zone);
  if (runs.length === 0) return <span className="muted">No runs</span>;
  return (
    <div className="strip" onKeyDown={moveByArrows}>
      {runs.map((run, index) => (
        <a
          key={run.runId}
          className="glyph"
          href={runPath(run)}
          data-state={run.state}
          data-cell={`0,${index}`}
          tabIndex={index === runs.length - 1 ? 0 : -1}
          title={`${formatDate(run.logicalDate, shown)}: ${run.state}`}
        />
      ))}
    </div>
  );
}

export function NextRun({ dag }: { dag: DagSummary }) {
  if (dag.retired) return <span className="muted">Retired</span>;
  if (dag.paused) return <span className="muted">Paused</span>;
  if (dag.nextRun) return <Relative time={dag.nextRun.eligibleAt} zone={dag.timezone} />;
  return <span className="muted">{dag.consumes.length > 0 ? 'On assets' : 'None'}</span>;
}
