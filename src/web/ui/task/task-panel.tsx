import { X } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { Approve } from '../actions/decisions.js';
import { Mark } from '../actions/mark.js';
import { Rerun } from '../actions/rerun.js';
import { PACE, useApi } from '../data/api.js';
import { navigate, useQueryString } from '../data/location.js';
import { poolPath, taskIdOf, taskPath, withQuery } from '../data/paths.js';
import { isOpen, own, shownState, totalOf } from '../data/states.js';
import type { RunReport, TaskPage } from '../data/types.js';
import type { ShownTask } from '../graph/task-nodes.js';
import { Facts, Tabs } from '../parts/controls.js';
import { Badge } from '../parts/state.js';
import { Empty, Loaded, Notice } from '../parts/status.js';
import { Elapsed, Moment } from '../parts/time.js';
import { Decided } from '../run/header.js';
import { Why } from '../run/why.js';
import { Attempts, ErrorView } from './attempts.js';
import { Items } from './items.js';
import { Logs } from './logs.js';
import { Output } from './output.js';

interface TaskPanelProps {
  run: RunReport;
  /** A task's id, or an item such as `match[acme]`. */
  task: string;
  spec?: ShownTask;
  linkTo: (task: string) => string;
  closeLink: string;
}

export function TaskPanel(props: TaskPanelProps) {
  const { run, task, linkTo, closeLink } = props;
  const { pass } = useQueryString().query;
  const id = taskIdOf(task);
  const known = own(run.tasks, id);
  // The run's own poll says when the task has moved on.
  const live = known !== undefined && isOpen(known.state);
  const answer = useApi<TaskPage>(known && withQuery(taskPath(run, task), { limit: 0, rerun: pass }), {
    pace: (report) => (!pass && (live || isOpen(report.state)) ? PACE.live : PACE.idle),
    renewOn: `${known?.state} ${known?.attempts} ${run.rerun}`,
  });

  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus({ preventScroll: true }), []);

  return (
    <aside
      ref={panel}
      className="card panel"
      aria-label={`Task ${task}`}
      tabIndex={-1}
      onKeyDown={({ key, target }) =>
        key === 'Escape' && !(target as Element).closest('dialog, input') && navigate(closeLink)
      }
    >
      <div className="heading">
        <h2>
          {id === task ? id : <a href={linkTo(id)}>{id}</a>}
          {task.slice(id.length)}
        </h2>
        {answer.data && <Badge state={shownState(answer.data)} />}
        <div className="actions">
          {answer.data && !pass && <TaskActions {...props} report={answer.data} />}
          <a className="button quiet" href={closeLink} aria-label="Close the task">
            <X />
          </a>
        </div>
      </div>
      {known ? (
        <Loaded answer={answer} what={task}>
          {(report) => <TaskBody {...props} report={report} />}
        </Loaded>
      ) : (
        <Empty title={run.state === 'queued' ? 'This run has not started' : `This run has no task “${id}”`} />
      )}
    </aside>
  );
}

function TaskActions({ run, task, spec, report }: TaskPanelProps & { report: TaskPage }) {
  const asks = spec?.kind === 'approval' && report.state === 'waiting';
  return (
    <>
      <Approve run={run} task={task} report={report} offered={asks} />
      {!asks && <Mark run={run} task={task} state={report.state} />}
      {!asks && (
        <Rerun run={run} task={task} primary={shownState(report) === 'failed'} failures={report.itemCounts?.failed} />
      )}
    </>
  );
}

function TaskBody({ run, task, spec, linkTo, report }: TaskPanelProps & { report: TaskPage }) {
  const { query, linkWith } = useQueryString();
  const { state, decision } = report;
  const items = report.itemCounts && totalOf(report.itemCounts);
  const names = {
    ...(items === undefined ? { log: 'Log', attempts: 'Attempts' } : { items: 'Items' }),
    output: 'Output',
  };
  const tab = query.tab && Object.hasOwn(names, query.tab) ? query.tab : Object.keys(names)[0];
  const tabs = Object.entries(names).map(([id, name]) => ({ id, name: `${name}`, href: linkWith({ tab: id }) }));
  // An earlier attempt's error says nothing of a task that has been marked or cancelled since.
  const lastError = report.history?.findLast((past) => past.error)?.error;
  const error = lastError?.message === report.error ? lastError : report.error;

  return (
    <>
      {report.description && <p className="muted written">{report.description}</p>}
      <Facts
        facts={{
          Started: report.startedAt && <Moment time={report.startedAt} zone={run.timezone} />,
          Duration: report.startedAt && <Elapsed of={report} />,
          Attempts: items === undefined && report.attempts,
          Items: items?.toLocaleString('en'),
          Owner: report.owner,
          Kind: spec?.kind !== 'task' && spec?.kind,
          Rule: spec?.rule !== 'all_success' && spec?.rule,
          Pool: spec?.pool && <a href={poolPath(spec.pool)}>{spec.pool}</a>,
          ...(decision && { [decision.action]: <Decided decision={decision} zone={run.timezone} /> }),
        }}
      />
      {report.metrics && (
        <Facts
          facts={Object.fromEntries(
            Object.entries(report.metrics).map(([name, value]) => [
              name,
              value.toLocaleString('en', { maximumFractionDigits: 6 }),
            ]),
          )}
        />
      )}
      {report.warnings?.map((text) => (
        <Notice key={text} tone="warning">
          <span className="written">{text}</span>
        </Notice>
      ))}
      {report.message && state !== 'waiting' && <p className="written">{report.message}</p>}
      {decision?.note && <p className="muted written">Note: {decision.note}</p>}
      {error && state !== 'success' && <ErrorView error={error} allowed={report.failureAllowed} />}
      {state !== 'success' && state !== 'failed' && !query.pass && (
        <Why key={state} path={taskPath(run, task)} zone={run.timezone} tasks={spec && [spec]} live={isOpen(state)} />
      )}
      <Tabs label="Views of the task" current={tab ?? ''} tabs={tabs} />
      {tab === 'log' && <Logs run={run} task={task} report={report} />}
      {tab === 'attempts' && <Attempts report={report} zone={run.timezone} />}
      {tab === 'items' && <Items run={run} task={task} counts={report.itemCounts!} linkTo={linkTo} />}
      {tab === 'output' && <Output run={run} task={task} report={report} />}
    </>
  );
}
