import { useMemo } from 'react';
import { History } from '../across/history.js';
import { Backfill } from '../actions/backfill.js';
import { PACE, useApi } from '../data/api.js';
import { useQueryString, useTitle } from '../data/location.js';
import { dagPath, runPath, taskIdOf, taskPath, withQuery } from '../data/paths.js';
import { isOpen } from '../data/states.js';
import type { DagDetail, RunReport } from '../data/types.js';
import { TaskGraph, useTaskGraph } from '../graph/lazy.js';
import type { ShownTask } from '../graph/task-nodes.js';
import { Tabs } from '../parts/controls.js';
import { Empty, Failure, Loaded, Loading } from '../parts/status.js';
import { TaskPanel } from '../task/task-panel.js';
import { RunDetails } from './details.js';
import { RunHeader } from './header.js';
import { Timeline } from './timeline.js';
import { Troubles } from './troubles.js';
import { UnreadRun } from './unread-run.js';
import { Why } from './why.js';
import { Message } from '../parts/message.js';

const VIEWS = { graph: 'Graph', timeline: 'Timeline', details: 'Details', history: 'History' };

/** As the UI's own links spell a date. */
const isInstant = (date: string) => /T.*Z$/.test(date) && !Number.isNaN(Date.parse(date));

export function RunPage({ dagId, date, task }: { dagId: string; date: string; task?: string }) {
  const { query, linkWith } = useQueryString();
  const view = query.view && Object.hasOwn(VIEWS, query.view) ? query.view : 'graph';
  const path = runPath({ dagId, logicalDate: date });
  const dag = useApi<DagDetail>(dagPath(dagId), { pace: PACE.slow });
  const answer = useApi<RunReport>(
    withQuery(path, { detail: view === 'timeline' || query.pass ? 'history' : 'brief', rerun: query.pass }),
    { keep: true, pace: (run) => (isOpen(run.state) && !run.replacedAt ? PACE.live : PACE.idle) },
  );
  const tasks = useTasks(dag.data, answer.data);
  useTaskGraph(view === 'graph');
  useTitle(task, `${dagId} ${date}`);

  if (!answer.data && answer.error?.code === 'not_found' && dag.data) {
    return (
      <div className="page">
        <Empty title="There is no such run">
          <Message text={answer.error.message} /> <a href={dagPath(dagId)}>See the runs of {dagId}</a>
        </Empty>
        <Why path={path} zone={dag.data.timezone} live={false} />
        <div className="centred">
          <Backfill dag={dag.data} dates={isInstant(date) ? { from: date, to: date } : undefined} />
        </div>
      </div>
    );
  }

  if (!answer.data) {
    return (
      <div className="page">
        <UnreadRun dagId={dagId} date={date} dag={dag.data} error={answer.error} />
      </div>
    );
  }

  const kept = { view: query.view, pass: query.pass, find: query.find, sort: query.sort };
  const tabs = Object.entries(VIEWS).map(([id, name]) => ({ id, name, href: linkWith({ view: id }) }));
  const body = (run: RunReport, linkTo: (task: string) => string) => {
    const selected = task && taskIdOf(task);
    if (view === 'details') return <RunDetails run={run} />;
    if (view === 'history') return <History dagId={dagId} date={run.logicalDate} zone={run.timezone} />;
    if (run.expired && !run.startedAt)
      return <Empty title="This run has expired">Temporal’s retention has removed all but its outcome.</Empty>;
    if (!dag.data) return dag.error ? <Failure error={dag.error} /> : <Loading what="the graph" />;
    if (tasks.length === 0) return <Empty title="No task ran">This run ended before it had started.</Empty>;
    if (view === 'timeline') return <Timeline tasks={tasks} run={run} selected={selected} linkTo={linkTo} />;
    return <TaskGraph tasks={tasks} run={run} selected={selected} linkTo={linkTo} />;
  };

  return (
    <div className="page fills">
      <Loaded answer={answer} what="the run">
        {(run) => {
          const linkTo = (id: string) => withQuery(taskPath(run, id), kept);
          return (
            <>
              <RunHeader run={run} dag={dag.data} taskOpen={task !== undefined} />
              <div className="split">
                <div className="stack">
                  {!task && <Troubles run={run} tasks={tasks} linkTo={linkTo} />}
                  <Tabs label="Views of the run" current={view} tabs={tabs} />
                  {body(run, linkTo)}
                </div>
                {task && (
                  <TaskPanel
                    key={task}
                    run={run}
                    task={task}
                    spec={tasks.find(({ id }) => id === taskIdOf(task))}
                    linkTo={linkTo}
                    closeLink={withQuery(runPath(run), kept)}
                  />
                )}
              </div>
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

/** The run's own tasks, with what the current deploy says of each. A queued run has none yet, and shows the DAG's. */
function useTasks(dag: DagDetail | undefined, run: RunReport | undefined): ShownTask[] {
  const specs = dag?.tasks;
  const ids =
    run?.state === 'queued' && Object.keys(run.tasks).length === 0
      ? undefined
      : Object.keys(run?.tasks ?? {}).join(' ');
  return useMemo(() => {
    if (!specs || ids === undefined) return specs ?? [];
    const left = new Set(ids.split(' ').filter(Boolean));
    return [...specs.filter(({ id }) => left.delete(id)), ...Array.from(left, (id) => ({ id, parents: [] }))];
  }, [specs, ids]);
}
