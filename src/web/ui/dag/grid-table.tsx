import { useEffect } from 'react';
import { serverNow } from '../../../base/clock.js';
import { runPath, taskPath } from '../data/paths.js';
import { own, plural, shownState, type State, stateName } from '../data/states.js';
import { elapsed, formatDate, formatSpan, inZone, offsetIfRepeated, useZone } from '../data/time.js';
import type { DagDetail, GridColumn } from '../data/types.js';
import { moveByArrows } from '../parts/arrow-keys.js';
import { useVisibleRows } from '../parts/rows.js';
import { choose, type Chosen, type Column, isChosen } from './columns.js';

const ROW_HEIGHT = 26;
/** A date is written over every so many columns. */
const LABEL_EVERY = 4;

interface GridTableProps {
  columns: Column[];
  tasks: string[];
  dag: DagDetail;
  loading: boolean;
  chosen?: Chosen;
  onChoose?: (chosen: Chosen | undefined) => void;
}

export function stateIn(run: GridColumn, task: string): State | undefined {
  const state = own(run.tasks, task);
  return state && shownState({ state, failureAllowed: run.allowedFailures?.includes(task) });
}

function describeColumn({ run, count }: Column, span: number | undefined): string {
  if (!run) return `${plural(count, 'date')} never ran`;
  const notes = [
    shownState(run),
    run.stale && run.state !== 'success' && 'stale',
    run.kind,
    count > 1 && plural(count, 'interval'),
    span !== undefined && formatSpan(span),
    run.expired && !run.startedAt && 'details expired',
  ];
  return notes.filter(Boolean).join(', ');
}

export function GridTable({ columns, tasks, dag, loading, chosen, onChoose }: GridTableProps) {
  const shown = useZone(dag);
  const { scroller, visible, space } = useVisibleRows(tasks, ROW_HEIGHT);
  const dates = columns.map(({ from, to }) =>
    [...new Set([from, to])].map((date) => formatDate(date, shown)).join(' to '),
  );
  const spans = columns.map(({ run }) => run && elapsed(run, serverNow()));
  const longest = Math.max(1, ...spans.map((span) => span ?? 0));
  const days = new Set(dates.map((date) => date.slice(0, 10))).size;
  const label = ({ from }: Column) => {
    const date = inZone(from, shown);
    return days < columns.length
      ? date.toFormat('d MMM HH:mm') + offsetIfRepeated(date).slice(0, 3)
      : date.toFormat('d MMM yyyy');
  };
  // Where they do not all fit, the newest matter most.
  useEffect(() => void scroller.current?.scrollTo({ left: scroller.current.scrollWidth }), [scroller, columns.length]);

  return (
    <div
      className="card grid"
      ref={scroller}
      role="grid"
      aria-label="Tasks by date"
      aria-busy={loading}
      aria-rowcount={tasks.length + 1}
      onKeyDown={moveByArrows}
    >
      <div className="grid-head" role="row" aria-rowindex={1}>
        <div className="grid-name" role="columnheader">
          {onChoose && <span className="muted choose">Choose dates</span>}
          {spans.some((span) => span !== undefined) && <span className="muted">Longest {formatSpan(longest)}</span>}
          <strong>Run</strong>
        </div>
        {columns.map((column, position) => {
          const { run } = column;
          const span = spans[position];
          const cell = {
            className: 'glyph',
            'data-state': run ? shownState(run) : 'missing',
            'data-cell': `-1,${position}`,
            tabIndex: position === columns.length - 1 ? 0 : -1,
            title: `${dates[position]}: ${describeColumn(column, span)}`,
          };
          return (
            <div key={run?.runId ?? column.from} role="columnheader">
              {position % LABEL_EVERY === 0 && <span className="grid-date">{label(column)}</span>}
              {onChoose && (
                <input
                  type="checkbox"
                  aria-label={`Choose ${dates[position]}`}
                  data-cell={`-2,${position}`}
                  tabIndex={-1}
                  checked={isChosen(column, chosen)}
                  onChange={() => onChoose(choose(column, chosen))}
                />
              )}
              <span className="grid-span" data-state={run?.state} style={{ height: (32 * (span ?? 0)) / longest }} />
              {run ? (
                <a {...cell} href={runPath(run)} />
              ) : (
                <button {...cell} onClick={() => onChoose?.({ from: column.from, to: column.to })} />
              )}
            </div>
          );
        })}
      </div>
      <div role="rowgroup" style={space}>
        {visible.map(({ row: task, index }) => (
          <div key={task} className="grid-row" role="row" aria-rowindex={index + 2}>
            <div className="grid-name" role="rowheader" title={task}>
              <TaskName id={task} />
            </div>
            {columns.map(({ run, from }, position) => {
              const state = run && stateIn(run, task);
              return (
                <div key={run?.runId ?? from} role="gridcell" className={run ? undefined : 'unrun'}>
                  {state && (
                    <a
                      className="glyph"
                      href={taskPath(run, task)}
                      data-state={state}
                      data-cell={`${index},${position}`}
                      tabIndex={-1}
                      title={`${task}, ${dates[position]}: ${stateName(state)}`}
                    />
                  )}
                </div>
              );
            })}
          </div>
        ))}
      </div>
    </div>
  );
}

/** Its groups are dimmed. */
export function TaskName({ id }: { id: string }) {
  const cut = id.lastIndexOf('.') + 1;
  return (
    <span className="clipped">
      <span className="muted">{id.slice(0, cut)}</span>
      {id.slice(cut)}
    </span>
  );
}
