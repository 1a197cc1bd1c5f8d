import { Zap } from 'lucide-react';
import { TaskName } from '../dag/grid-table.js';
import { isOpen, own, stateName } from '../data/states.js';
import { formatSpan, useNow } from '../data/time.js';
import type { RunReport } from '../data/types.js';
import type { ShownTask } from '../graph/task-nodes.js';
import { useVisibleRows } from '../parts/rows.js';
import { Glyph } from '../parts/state.js';
import { criticalPath, type Span, spansOf } from './spans.js';

const ROW_HEIGHT = 28;
const SECONDS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200,
];
const DAY_MS = 86_400_000;

interface TimelineProps {
  tasks: ShownTask[];
  run: RunReport;
  selected?: string;
  linkTo: (task: string) => string;
}

export function Timeline({ tasks, run, selected, linkTo }: TimelineProps) {
  const clock = useNow(isOpen(run.state) && 1000);
  const now = run.endedAt ? Date.parse(run.endedAt) : clock;
  const since = run.startedAt ? Date.parse(run.startedAt) : now;
  const rows = tasks.map(({ id, parents, kind }) => {
    const report = own(run.tasks, id);
    const waits = kind === 'sensor' || kind === 'approval' || kind === 'waitFor';
    return { id, parents, report, spans: report ? spansOf(report, { since, now, waits }) : [] };
  });
  const critical = criticalPath(rows);
  const { scroller, visible, space } = useVisibleRows(rows, ROW_HEIGHT);

  const length = rows.reduce(
    (most, { spans }) => Math.max(most, (spans.at(-1)?.to ?? 0) - since),
    Math.max(1, now - since),
  );
  const wanted = length / (selected ? 3 : 7);
  const step =
    SECONDS.map((seconds) => seconds * 1000).find((ms) => ms >= wanted) ?? Math.ceil(wanted / DAY_MS) * DAY_MS;
  const ticks = Array.from({ length: Math.ceil((0.95 * length) / step) }, (_, index) => index * step);
  const percent = (ms: number) => `${(100 * ms) / length}%`;

  return (
    <>
      <div className="card timeline" ref={scroller}>
        <div className="timeline-row timeline-head">
          <span>Task</span>
          <span className="lane">
            {ticks.map((tick) => (
              <span key={tick} className="tick" style={{ left: percent(tick) }}>
                {tick === 0 ? '0' : formatSpan(tick)}
              </span>
            ))}
          </span>
          <span>Waited</span>
          <span>Ran</span>
        </div>
        <div style={space}>
          {visible.map(({ row: { id, report, spans } }) => (
            <a
              key={id}
              className="timeline-row"
              href={linkTo(id)}
              aria-current={id === selected}
              data-critical={critical.has(id)}
            >
              <span className="row" title={id}>
                <Glyph state={report?.state ?? 'pending'} />
                <TaskName id={id} />
                {critical.has(id) && <Zap role="img" aria-label="on the critical path" />}
              </span>
              <span className="lane" style={{ backgroundSize: percent(step) }}>
                {spans.length === 0 && report?.endedAt && Date.parse(report.endedAt) < since && (
                  <span className="muted">kept from an earlier pass</span>
                )}
                {spans.map(({ phase, from, to, attempt, state }, index) => (
                  <span
                    key={index}
                    className={`span ${phase}`}
                    data-state={state}
                    style={{ left: percent(from - since), width: percent(to - from) }}
                    title={`Attempt ${attempt} (${stateName(state)}): ${phase} for ${formatSpan(to - from)}`}
                  />
                ))}
              </span>
              <span>{timeIn(spans, 'waiting')}</span>
              <span>{timeIn(spans, 'running')}</span>
            </a>
          ))}
        </div>
      </div>
      <ul className="legend" aria-label="Legend">
        <li>
          <span className="span waiting" /> waiting
        </li>
        <li>
          <span className="span running" data-state="success" /> running
        </li>
        <li>
          <span className="span running" data-state="failed" /> failed attempt
        </li>
        <li>
          <Zap /> critical path
        </li>
      </ul>
    </>
  );
}

function timeIn(spans: Span[], phase: Span['phase']): string {
  const some = spans.filter((span) => span.phase === phase);
  return some.length > 0 ? formatSpan(some.reduce((sum, { from, to }) => sum + to - from, 0)) : '';
}
