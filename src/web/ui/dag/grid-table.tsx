import { serverNow } from '../../../base/clock.js';
import { runPath, taskPath } from '../data/paths.js';
import { own, stateName } from '../data/states.js';
import { elapsed, formatDate, formatSpan, inZone, useZone, type Zone } from '../data/time.js';
import type { GridColumn } from '../data/types.js';
import { moveByArrows } from '../parts/arrow-keys.js';
import { useVisibleRows } from '../parts/rows.js';

const ROW_HEIGHT = 26;
/** A date is written over every so many columns. */
const LABEL_EVERY = 4;

interface GridTableProps {
  columns: GridColumn[];
  tasks: string[];
  zone: Zone;
  stale: boolean;
}

export function GridTable({ columns, tasks, zone, stale }: GridTableProps) {
  const shown = useZone(zone);
  const { scroller, visible, space } = useVisibleRows(tasks, ROW_HEIGHT);
  const dates = columns.map((run) => formatDate(run.logicalDate, shown));
  const spans = columns.map((run) => elapsed(run, serverNow()));
  const longest = Math.max(1, ...spans.map((span) => span ?? 0));
  const days = new Set(dates.map((date) => date.slice(0, 10))).size;
  const label = (run: GridColumn) =>
    inZone(run.logicalDate, shown).toFormat(days < columns.length ? 'd MMM HH:mm' : 'd MMM yyyy');

  return (
    <div
      className="card grid"
      ref={scroller}
      role="grid"
      aria-label="Tasks by date"
      aria-busy={stale}
      aria-rowcount={tasks.length + 1}
      onKeyDown={moveByArrows}
    >
      <div className="grid-head" role="row" aria-rowindex={1}>
        <div className="grid-name" role="columnheader">
          <span className="muted">Longest {formatSpan(longest)}</span>
          <strong>Run</strong>
        </div>
        {columns.map((run, column) => {
          const span = spans[column];
          const notes = [
            run.state,
            run.kind,
            span !== undefined && formatSpan(span),
            run.expired && !run.startedAt && 'details expired',
          ];
          return (
            <div key={run.runId} role="columnheader">
              {column % LABEL_EVERY === 0 && <span className="grid-date">{label(run)}</span>}
              <span className="grid-span" data-state={run.state} style={{ height: (32 * (span ?? 0)) / longest }} />
              <a
                className="glyph"
                href={runPath(run)}
                data-state={run.state}
                data-cell={`-1,${column}`}
                tabIndex={column === columns.length - 1 ? 0 : -1}
                title={`${dates[column]}: ${notes.filter(Boolean).join(', ')}`}
              />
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
            {columns.map((run, column) => {
              const state = own(run.tasks, task);
              return (
                <div key={run.runId} role="gridcell">
                  {state && (
                    <a
                      className="glyph"
                      href={taskPath(run, task)}
                      data-state={state}
                      data-cell={`${index},${column}`}
                      tabIndex={-1}
                      title={`${task}, ${dates[column]}: ${stateName(state)}`}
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
