import { ChevronDown, ChevronRight } from 'lucide-react';
import { PACE, useApi } from '../data/api.js';
import { useQueryString } from '../data/location.js';
import { taskPath, withQuery } from '../data/paths.js';
import {
  countStates,
  formatCount,
  isOpen,
  own,
  plural,
  shownState,
  stateName,
  statesIn,
  totalOf,
} from '../data/states.js';
import type { DagDetail, RunReport, TaskPage } from '../data/types.js';
import { CountsList, Glyph } from '../parts/state.js';
import { Elapsed } from '../parts/time.js';
import type { Part } from './fold.js';

export type ShownTask = Pick<DagDetail['tasks'][number], 'id' | 'parents'> & Partial<DagDetail['tasks'][number]>;

export const ITEMS_SHOWN = 8;

interface TaskNodeProps {
  task: ShownTask;
  label: string;
  run?: RunReport;
  linkTo?: (task: string) => string;
  selected: boolean;
  unfolded: boolean;
  onFlip: () => void;
}

export function TaskNode({ task, label, run, linkTo, selected, unfolded, onFlip }: TaskNodeProps) {
  const report = run && own(run.tasks, task.id);
  const state = report ? shownState(report) : run && 'pending';
  const items = totalOf(report?.itemCounts ?? {});
  const traits = [task.mapped && 'mapped', task.kind, task.rule !== 'all_success' && task.rule, task.pool];

  return (
    <div className={task.mapped ? 'node stacked' : 'node'} data-state={state} data-selected={selected}>
      <a href={linkTo?.(task.id)} title={task.id} aria-label={state && `${task.id}: ${stateName(state)}`}>
        {state && <Glyph state={state} />}
        <span>
          <strong className="clipped">{label}</strong>
          <small className="clipped">
            {!state && traits.filter(Boolean).join(' · ')}
            {items > 0 &&
              (state === 'success' ? plural(items, 'item') : <CountsList counts={report!.itemCounts!} most={2} />)}
            {state && items === 0 && (
              <>
                {stateName(state)}
                {report?.startedAt && ' · '}
                {report && report.attempts > 1 ? plural(report.attempts, 'attempt') : report && <Elapsed of={report} />}
              </>
            )}
          </small>
        </span>
      </a>
      {items > 0 && (
        <button className="quiet" aria-label={`Items of ${task.id}`} aria-expanded={unfolded} onClick={onFlip}>
          {unfolded ? <ChevronDown /> : <ChevronRight />}
        </button>
      )}
      {unfolded && run && state && <Items run={run} task={task.id} live={isOpen(state)} linkTo={linkTo} />}
    </div>
  );
}

function Items({
  run,
  task,
  live,
  linkTo,
}: { run: RunReport; task: string; live: boolean } & Pick<TaskNodeProps, 'linkTo'>) {
  const path = withQuery(taskPath(run, task), { limit: ITEMS_SHOWN, rerun: useQueryString().query.pass });
  const { items = [], itemsMatched = 0 } = useApi<TaskPage>(path, { pace: live ? PACE.live : PACE.idle }).data ?? {};
  return (
    <div className="node-items">
      {items.map(({ key, state }) => (
        <a key={key} href={linkTo?.(`${task}[${key}]`)}>
          <Glyph state={state} /> <span className="clipped">{key}</span>
        </a>
      ))}
      {itemsMatched > items.length && <a href={linkTo?.(task)}>and {formatCount(itemsMatched - items.length)} more</a>}
    </div>
  );
}

export function FoldedNode({ part, run, onUnfold }: { part: Part; run?: RunReport; onUnfold: () => void }) {
  const counts = run && countStates(part.tasks.map((id) => shownState(own(run.tasks, id) ?? { state: 'pending' })));
  return (
    <div className="node stacked" data-state={counts && statesIn(counts)[0]}>
      <button className="whole" aria-label={`Group ${part.name}`} aria-expanded={false} onClick={onUnfold}>
        <ChevronRight />
        <span>
          <strong className="clipped">{part.name}</strong>
          <small>{counts ? <CountsList counts={counts} most={3} /> : plural(part.tasks.length, 'task')}</small>
        </span>
      </button>
    </div>
  );
}

export const GroupFrame = ({ part, onFold }: { part: Part; onFold: () => void }) => (
  <div className="group-frame">
    <button className="quiet" aria-label={`Group ${part.name}`} aria-expanded onClick={onFold}>
      <ChevronDown /> <span className="clipped">{part.name}</span>
    </button>
  </div>
);
