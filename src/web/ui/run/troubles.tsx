import { Approve } from '../actions/decisions.js';
import { runPath } from '../data/paths.js';
import { isOpen, own, tasksIn } from '../data/states.js';
import type { RunReport } from '../data/types.js';
import type { ShownTask } from '../graph/task-nodes.js';
import { Notice } from '../parts/status.js';
import { Stale } from './stale.js';
import { Why } from './why.js';

const SHOWN = 3;

/** What needs a person, ahead of the graph: where an alert's link leads to first. */
export function Troubles({
  run,
  tasks,
  linkTo,
}: {
  run: RunReport;
  tasks: ShownTask[];
  linkTo: (task: string) => string;
}) {
  const failed = tasksIn(run, 'failed');
  const allowed = tasksIn(run, 'allowed_failure');
  const isLive = isOpen(run.state) && !run.replacedAt;
  const warned = Object.entries(run.tasks).filter(([, { warnings }]) => warnings);
  const approvals = tasks.filter(
    ({ id, kind }) => isLive && kind === 'approval' && own(run.tasks, id)?.state === 'waiting',
  );

  return (
    <>
      <Stale run={run} />
      {run.error && <Notice tone="danger">{run.error}</Notice>}
      {failed.length > 0 && (
        <Notice tone="danger">
          {failed.slice(0, SHOWN).map(([id, { error }]) => (
            <a key={id} className="trouble" href={linkTo(id)}>
              <strong>{id} failed</strong>
              <span className="clipped">{error}</span>
              <u>See why</u>
            </a>
          ))}
          {failed.length > SHOWN && <span className="muted">and {failed.length - SHOWN} more</span>}
        </Notice>
      )}
      {allowed.length > 0 && (
        <Notice tone="info">
          {allowed.slice(0, SHOWN).map(([id, { error }]) => (
            <a key={id} className="trouble" href={linkTo(id)}>
              <strong>{id} failed, which is allowed</strong>
              <span className="clipped">{error}</span>
              <u>See why</u>
            </a>
          ))}
          {allowed.length > SHOWN && <span className="muted">and {allowed.length - SHOWN} more</span>}
        </Notice>
      )}
      {warned.length > 0 && (
        <Notice tone="warning">
          {warned.slice(0, SHOWN).map(([id, { warnings }]) => (
            <a key={id} className="trouble" href={linkTo(id)}>
              <strong>{id} warns</strong>
              <span className="clipped">{warnings![0]}</span>
              <u>See all</u>
            </a>
          ))}
          {warned.length > SHOWN && <span className="muted">and {warned.length - SHOWN} more</span>}
        </Notice>
      )}
      {approvals.slice(0, SHOWN).map(({ id }) => (
        <Notice key={id} tone="warning">
          <div className="row">
            <div>
              <a href={linkTo(id)}>{id}</a> is waiting for a person’s approval.
              {run.tasks[id]!.message && <p className="written">{run.tasks[id]!.message}</p>}
            </div>
            <div className="actions">
              <Approve run={run} task={id} report={run.tasks[id]!} offered />
            </div>
          </div>
        </Notice>
      ))}
      {run.callbackFailures?.slice(-SHOWN).map(({ callback, task, error, retrying }, index) => (
        <Notice key={index} tone="warning">
          The callback {callback} {task && `of ${task} `}failed, and {retrying ? 'is being retried' : 'was given up'}:{' '}
          {error}
        </Notice>
      ))}
      {isLive && approvals.length === 0 && <Why path={runPath(run)} zone={run.timezone} tasks={tasks} live />}
    </>
  );
}
