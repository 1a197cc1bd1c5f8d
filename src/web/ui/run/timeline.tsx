import { Zap } from 'lucide-react';
import { TaskName } from '../dag/grid-table.js';
import { useQueryString } from '../data/location.js';
import { isOpen, own, shownState, stateName } from '../data/states.js';
import { formatSpan, useNow } from '../data/time.js';
import type { RunReport } from '../data/types.js';
import type { ShownTask } from '../graph/task-nodes.js';
import { Filter, SearchBox } from '../parts/controls.js';
import { useVisibleRows } from '../parts/rows.js';
import { Glyph } from '../parts/state.js';
import { INTERRUPTIONS } from '../task/attempts.js';
import { type Span, spansOf, timeIn } from './spans.js';

const ROW_HEIGHT = 28;
const SECONDS = [
  0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200,
];
const DAY_MS = 86_400_000;

/** Each gives a figure to sort by, the least first. */
const ORDERS: Record<string, (spans: Span[]) => number> = {
  'By start': (spans) => spans[0]?.from ?? Number.MAX_SAFE_INTEGER,
  'Longest run first': (spans) => -(timeIn(spans, 'running') ?? -1),
  'Longest wait first': (spans) => -(timeIn(spans, 'waiting') ?? -1),
};

interface TimelineProps {
  tasks: ShownTask[];
  run: RunReport;
  selected?: string;
  linkTo: (task: string) => string;
}

export function Timeline({ tasks, run, selected, linkTo }: TimelineProps) {
  const { query, change } = useQueryString();
  const { find = '', sort = '' } = query;
  const end = run.endedAt ?? run.replacedAt;
  const clock = useNow(isOpen(run.state) && !end && 1000);
  const now = end ? Date.parse(end) : clock;
  const since = run.startedAt ? Date.parse(run.startedAt) : now;
  const rows = tasks.map(({ id, kind }) => {
    const report = own(run.tasks, id);
    const waits = kind === 'sensor' || kind === 'approval' || kind === 'waitFor';
    return { id, report, spans: report ? spansOf(report, { since, now, waits }) : [] };
  });
  const critical = new Set(run.criticalPath);
  const order = own(ORDERS, sort);
  const listed = rows.filter(({ id }) => id.toLowerCase().includes(find.trim().toLowerCase()));
  if (order) listed.sort((a, b) => order(a.spans) - order(b.spans));
  const { scroller, visible, space } = useVisibleRows(listed, ROW_HEIGHT);

  const length = rows.reduce(
    (most, { spans }) => Math.max(most, (spans.at(-1)?.to ?? 0) - since),
    Math.max(1, now - since),
  );
  const wanted = length / (innerWidth < 700 ? 2 : selected ? 3 : 7);
  const step =
    SECONDS.map((seconds) => seconds * 1000).find((ms) => ms >= wanted) ?? Math.ceil(wanted / DAY_MS) * DAY_MS;
  const ticks = Array.from({ length: Math.ceil((0.95 * length) / step) }, (_, index) => index * step);
  const percent = (ms: number) => `${(100 * ms) / length}%`;

  return (
    <>
      <div className="toolbar">
        <SearchBox label="Find a task" value={find} onChange={(find) => change({ find })} />
        <Filter
          label="Order"
          all="Parents first"
          choices={Object.keys(ORDERS)}
          value={order ? sort : ''}
          onChange={(sort) => change({ sort })}
        />
      </div>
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
                <Glyph state={report ? shownState(report) : 'pending'} />
                <TaskName id={id} />
                {critical.has(id) && <Zap role="img" aria-label="on the critical path" />}
              </span>
              <span className="lane" style={{ backgroundSize: percent(step) }}>
                {spans.length === 0 && report?.endedAt && Date.parse(report.endedAt) < since && (
                  <span className="muted">kept from an earlier pass</span>
                )}
                {spans.map(({ phase, from, to, attempt, state, interrupted }, index) => (
                  <span
                    key={index}
                    className={`span ${phase}`}
                    data-state={state === 'failed' && report?.failureAllowed ? 'allowed_failure' : state}
                    style={{ left: percent(from - since), width: percent(to - from) }}
                    title={`Attempt ${attempt} (${interrupted ? INTERRUPTIONS[interrupted] : stateName(state)}): ${phase} for ${formatSpan(to - from)}`}
                  />
                ))}
              </span>
              <span>{formatTime(timeIn(spans, 'waiting'))}</span>
              <span>{formatTime(timeIn(spans, 'running'))}</span>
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
          <span className="span running" data-state="up_for_retry" /> interrupted
        </li>
        <li>
          <Zap /> critical path
        </li>
      </ul>
    </>
  );
}

const formatTime = (ms: number | undefined) => (ms === undefined ? '' : formatSpan(ms));
