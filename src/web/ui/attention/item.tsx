import { useInfo } from '../data/api.js';
import { dagPath, runPath, taskPath, withQuery } from '../data/paths.js';
import { formatCount, plural, type State } from '../data/states.js';
import type { AttentionItem, AttentionKind, DateRef } from '../data/types.js';
import { DateSpan, LogicalDate } from '../parts/time.js';
import { Remedy } from './remedy.js';
import { Message } from '../parts/message.js';

/** Each kind borrows the colour and shape of a state. */
const LOOKS: Record<AttentionKind, State> = {
  fault: 'failed',
  failed: 'failed',
  blocked: 'blocked',
  approval: 'waiting',
  late: 'missing',
  missed: 'missing',
  stale: 'stale',
  warning: 'missing',
};

export function Item({ item }: { item: AttentionItem }) {
  const { kind, project, dagId, owner, timezone = 'UTC', logicalDate, lastLogicalDate, count = 0, root, action } = item;
  const readOnly = useInfo()?.readOnly;
  return (
    <li className="need">
      <span className="badge" data-state={LOOKS[kind]}>
        {kind}
      </span>
      <div>
        <div className="subject">
          {dagId ? (
            <a
              className="name"
              href={withQuery(dagPath(dagId), { to: kind === 'failed' ? lastLogicalDate : undefined })}
            >
              {dagId}
            </a>
          ) : (
            <span className="name">Project {project}</span>
          )}
          {logicalDate && (
            <span>
              <DateSpan from={logicalDate} to={lastLogicalDate} zone={timezone} />
              {count > 1 && ` (${plural(count, 'date')})`}
            </span>
          )}
          {owner && <span className="muted">{owner}</span>}
        </div>
        <p className="written cause">
          {kind === 'failed' || kind === 'approval' ? item.message : <Message text={item.message} />}
        </p>
        {root && (
          <a href={root.task ? taskPath(root, root.task) : runPath(root)}>
            See <Place of={root} />
          </a>
        )}
        <Blocks item={item} />
        {action && readOnly && <code className="command">{action.command}</code>}
      </div>
      <div className="actions">
        {action && <Remedy action={action} dagId={dagId} zone={root?.timezone ?? timezone} />}
      </div>
    </li>
  );
}

const Place = ({ of: { dagId, logicalDate, timezone, task } }: { of: DateRef }) => (
  <>
    {task && `${task} in `}
    {dagId} <LogicalDate time={logicalDate} zone={timezone} />
  </>
);

const DAGS_NAMED = 3;

function Blocks({ item: { blocks, blockedRuns, blockedDags } }: { item: AttentionItem }) {
  if (blockedDags.length === 0) return null;
  const more = blockedDags.length - DAGS_NAMED;
  const dags = blockedDags.slice(0, DAGS_NAMED).join(', ') + (more > 0 ? ` and ${plural(more, 'more DAG')}` : '');
  if (blockedRuns === 0) return <p className="muted">Holds up {dags}</p>;
  return (
    <details>
      <summary>
        Holds up {plural(blockedRuns, 'run')} of {dags}
      </summary>
      <ul className="blocks">
        {blocks.map((run) => (
          <li key={`${run.dagId} ${run.logicalDate}`}>
            <a className="tag" href={runPath(run)}>
              <Place of={run} />
            </a>
          </li>
        ))}
        {blockedRuns > blocks.length && <li className="muted">and {formatCount(blockedRuns - blocks.length)} more</li>}
      </ul>
    </details>
  );
}
