import { ArrowDown, FileText } from 'lucide-react';
import { memo, type ReactNode, useDeferredValue, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { useQueryString } from '../data/location.js';
import { taskPath, withQuery } from '../data/paths.js';
import { formatCount, plural, stateName } from '../data/states.js';
import type { RunSummary, TaskReport } from '../data/types.js';
import { SearchBox } from '../parts/controls.js';
import { Empty, Notice } from '../parts/status.js';
import { attemptName } from './attempts.js';
import { useLog } from './follow-log.js';

const LINES_AT_FIRST = 500;
const LINES_MORE = 2000;
const LONGEST_LINE = 4000;

export function Logs({ run, task, report: { history = [] } }: { run: RunSummary; task: string; report: TaskReport }) {
  const { query, change } = useQueryString();
  const shown = history.find((past) => past.attempt === Number(query.attempt)) ?? history.at(-1);
  if (!shown) return <Empty title="No log">It has made no attempt.</Empty>;

  const path = withQuery(`${taskPath(run, task)}/logs`, { rerun: query.pass, attempt: shown.attempt });
  return (
    <LogView key={`${path} ${shown.rerun}`} path={path}>
      {history.length > 1 && (
        <select
          aria-label="Attempt"
          value={shown.attempt}
          onChange={(event) => change({ attempt: event.target.value })}
        >
          {history.map((past, index) => (
            <option key={index} value={past.attempt}>
              {attemptName(past)}: {stateName(past.state)}
            </option>
          ))}
        </select>
      )}
    </LogView>
  );
}

function LogView({ path, children }: { path: string; children: ReactNode }) {
  const { lines, ended, error } = useLog(`${path}&follow=true`);
  const [search, setSearch] = useState('');
  const [room, setRoom] = useState(LINES_AT_FIRST);
  /** While the reader has scrolled up, the window of lines stops at this many, so that it does not slide away. */
  const [heldAt, setHeldAt] = useState<number>();
  const scroller = useRef<HTMLDivElement>(null);

  const wanted = useDeferredValue(search).toLowerCase();
  const numbers = useMemo(
    () => Array.from(lines.keys()).filter((index) => !wanted || lines[index]!.toLowerCase().includes(wanted)),
    [lines, wanted],
  );
  const end = Math.min(heldAt ?? Infinity, numbers.length);
  const start = Math.max(0, end - room);

  useLayoutEffect(() => {
    if (heldAt === undefined) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [numbers, heldAt]);
  const onScroll = () => {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    setHeldAt(scrollHeight - scrollTop - clientHeight < 24 ? undefined : end);
  };

  return (
    <>
      <div className="toolbar">
        {children}
        <SearchBox
          label="Filter lines"
          value={search}
          onChange={(text) => {
            setSearch(text);
            setHeldAt(undefined);
          }}
        />
        <span className="muted push">
          {plural(numbers.length, 'line')}
          {!ended && !error && ', following'}
        </span>
        <a className="button quiet" href={`/api${path}`} target="_blank">
          <FileText /> Raw
        </a>
      </div>
      {error && <Notice tone="warning">{error.message}</Notice>}
      <div className="log" role="log" aria-label="Log" aria-live="off" tabIndex={0} ref={scroller} onScroll={onScroll}>
        {start > 0 && (
          <button onClick={() => setRoom(room + LINES_MORE)}>Show earlier lines ({formatCount(start)} more)</button>
        )}
        {numbers.slice(start, end).map((index) => (
          <Line key={index} number={index + 1} text={lines[index]!} />
        ))}
        {numbers.length === 0 && (
          <p className="muted">{wanted ? 'No line matches.' : ended ? 'It printed nothing.' : 'Waiting for output…'}</p>
        )}
        {heldAt !== undefined && (
          <button className="to-end" onClick={() => setHeldAt(undefined)}>
            <ArrowDown /> To the end
          </button>
        )}
      </div>
    </>
  );
}

// eslint-disable-next-line no-control-regex -- a terminal's colour and cursor codes
const ESCAPES = /\u001b\[[0-9;?]*[A-Za-z]/g;

const Line = memo(function Line({ number, text }: { number: number; text: string }) {
  const plain = text.slice(0, LONGEST_LINE).replace(ESCAPES, '');
  return (
    <div className="line" data-number={number} data-error={/\b(\w*Error|ERROR|FATAL|error)\b/.test(plain)}>
      {plain}
      {text.length > LONGEST_LINE && <span className="muted">… (the raw log has the rest)</span>}
    </div>
  );
});
