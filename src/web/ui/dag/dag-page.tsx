import { useState } from 'react';
import { Backfills } from '../across/backfills.js';
import { History } from '../across/history.js';
import { Backfill } from '../actions/backfill.js';
import { PauseSwitch } from '../actions/pause.js';
import { Repair } from '../actions/repair.js';
import { Trigger } from '../actions/trigger.js';
import { Attention, useAttention } from '../attention/attention.js';
import { PACE, useApi, useInfo } from '../data/api.js';
import { useTitle } from '../data/location.js';
import { dagPath, withQuery } from '../data/paths.js';
import { formatCount } from '../data/states.js';
import type { CalendarDay, DagDetail } from '../data/types.js';
import { TaskGraph, useTaskGraph } from '../graph/lazy.js';
import { NextRun } from '../overview/dag-table.js';
import { Facts, Tabs } from '../parts/controls.js';
import { Loaded, Notice } from '../parts/status.js';
import { LogicalDate } from '../parts/time.js';
import { Trends, useTrends } from '../trends/trends.js';
import { Calendar } from './calendar.js';
import { Grid, useGrid } from './grid.js';
import { Message } from '../parts/message.js';

const VIEWS = {
  grid: 'Grid',
  calendar: 'Calendar',
  trends: 'Trends',
  graph: 'Graph',
  backfills: 'Backfills',
  history: 'History',
};

export function DagPage({ dagId, view = '' }: { dagId: string; view?: string }) {
  const answer = useApi<DagDetail>(dagPath(dagId), { pace: (dag) => (dag.activeRuns ? 2 * PACE.live : PACE.idle) });
  const current = Object.hasOwn(VIEWS, view) ? view : 'grid';
  // Asked here, so that they need not wait for the DAG.
  const grid = useGrid(current === 'grid' ? dagId : undefined);
  const calendar = useApi<CalendarDay[]>(current === 'calendar' ? `${dagPath(dagId)}/calendar` : undefined);
  const trends = useTrends(current === 'trends' ? dagId : undefined);
  const shown = { grid, calendar, trends: trends.answer }[current] ?? answer;
  // It takes a listing of every DAG, which would hold up the view.
  const [viewCame, setViewCame] = useState(false);
  if (!viewCame && (shown.data ?? shown.error)) setViewCame(true);
  const attention = useAttention(viewCame ? { dagId } : undefined);
  useTaskGraph(current === 'graph');
  useTitle(dagId);

  const tabs = Object.entries(VIEWS).map(([id, name]) => ({
    id,
    name,
    href: dagPath(dagId) + (id === 'grid' ? '' : `/${id}`),
  }));
  return (
    <div className={current === 'grid' || current === 'graph' ? 'page fills' : 'page'}>
      <Loaded answer={answer} what={dagId}>
        {(dag) => (
          <>
            <DagHeader dag={dag} />
            <Attention answer={attention} folded />
            <Tabs label="Views of the DAG" current={current} tabs={tabs} />
            {current === 'grid' && <Grid dag={dag} answer={grid} />}
            {current === 'calendar' && <Calendar dag={dag} answer={calendar} />}
            {current === 'trends' && <Trends dag={dag} {...trends} />}
            {current === 'graph' && <TaskGraph tasks={dag.tasks} />}
            {current === 'backfills' && <Backfills dags={[dag]} only={dagId} />}
            {current === 'history' && <History dagId={dagId} zone={dag} />}
          </>
        )}
      </Loaded>
    </div>
  );
}

function DagHeader({ dag }: { dag: DagDetail }) {
  const project = useInfo()?.project ?? dag.project;
  return (
    <>
      <div className="heading">
        <h1>{dag.dagId}</h1>
        <PauseSwitch dag={dag} />
        {dag.tags.map((tag) => (
          <a key={tag} className="tag" href={withQuery('/', { tag })}>
            {tag}
          </a>
        ))}
        {!dag.retired && (
          <div className="actions">
            {dag.staleRuns > 0 && (
              <Repair dagId={dag.dagId} zone={dag} label={`Repair ${formatCount(dag.staleRuns)} stale`} />
            )}
            <Backfill dag={dag} />
            <Trigger dag={dag} />
          </div>
        )}
      </div>
      {dag.description && <p className="muted description">{dag.description}</p>}
      <Facts
        facts={{
          Schedule: <code>{dag.schedule}</code>,
          Zone: dag.timezone,
          Start: dag.start && <LogicalDate time={dag.start} zone={dag} />,
          End: dag.end && <LogicalDate time={dag.end} zone={dag} />,
          'Next run': <NextRun dag={dag} />,
          'Events it lacks': dag.awaitedAssets.length > 0 && <a href="/graph">{dag.awaitedAssets.join(', ')}</a>,
          'Active runs': `${dag.activeRuns} of ${dag.maxActiveRuns}${dag.queuedRuns ? `, ${dag.queuedRuns} queued` : ''}`,
          Catchup: dag.catchup ? 'On' : 'Off',
          Owner: dag.owner,
          Project: dag.project !== project && dag.project,
          Version: <code>{dag.version}</code>,
        }}
      />
      {dag.retired && (
        <Notice tone="info">
          This DAG is retired, since a deploy with --prune did not find it. It starts nothing until it is deployed
          again.
        </Notice>
      )}
      {dag.unserved && (
        <Notice tone="warning">
          <Message text={dag.unserved.message} />
        </Notice>
      )}
      {dag.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          <Message text={warning} />
        </Notice>
      ))}
    </>
  );
}
