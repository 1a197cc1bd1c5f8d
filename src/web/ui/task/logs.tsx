import { ArrowDown, FileText } from 'lucide-react';
import { memo, type ReactNode, useDeferredValue, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { useQueryString } from '../data/location.js';
import { taskPath, withQuery } from '../data/paths.js';
import { formatCount, isOpen, plural, stateName } from '../data/states.js';
import type { RunSummary, TaskReport } from '../data/types.js';
import { SearchBox } from '../parts/controls.js';
import { Empty, Notice } from '../parts/status.js';
import { attemptName } from './attempts.js';
import { useLog } from './follow-log.js';
import { plainText } from './log-lines.js';
import { Message } from '../parts/message.js';

const LINES_AT_FIRST = 500;
const LINES_MORE = 2000;
const LONGEST_LINE = 4000;

export function Logs({ run, task, report }: { run: RunSummary; task: string; report: TaskReport }) {
  const { query, change, linkWith } = useQueryString();
  // Kept here, so that it outlasts an attempt.
  const [search, setSearch] = useState('');
  const { history = [], state, decision } = report;
  const asked = history.find((past) => past.attempt === Number(query.attempt));
  const shown = asked ?? history.at(-1);
  if (!shown) return <Empty title="No log">It has made no attempt.</Empty>;

  // A rerun or a mark leaves the attempts before it in the history.
  const isOver = shown.endedAt !== undefined && state !== 'up_for_retry' && state !== 'waiting';
  if (!asked && isOver && (isOpen(state) || shown.state !== state)) {
    return (
      <Empty title={isOpen(state) ? 'The next attempt has yet to start' : 'No attempt led to this state'}>
        {decision && `It was ${decision.action} by ${decision.by}. `}
        <a href={linkWith({ attempt: shown.attempt })}>
          See the log of {attemptName(shown).toLowerCase()} ({stateName(shown.state)})
        </a>
      </Empty>
    );
  }

  const path = withQuery(`${taskPath(run, task)}/logs`, { rerun: query.pass, attempt: shown.attempt });
  return (
    <LogView key={`${path} ${shown.rerun}`} path={path} search={search} onSearch={setSearch}>
      {(history.length > 1 || shown.state !== state) && (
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

interface LogViewProps {
  path: string;
  search: string;
  onSearch: (search: string) => void;
  children: ReactNode;
}

function LogView({ path, search, onSearch, children }: LogViewProps) {
  const { lines, ended, error } = useLog(`${path}&follow=true`);
  const [room, setRoom] = useState(LINES_AT_FIRST);
  /** While the reader has scrolled up, the window of lines stops at this many, so that it does not slide away. */
  const [heldAt, setHeldAt] = useState<number>();
  const scroller = useRef<HTMLDivElement>(null);

  const wanted = useDeferredValue(search).toLowerCase();
  const numbers = useMemo(
    () =>
      Array.from(lines.keys()).filter((index) => !wanted || plainText(lines[index]!).toLowerCase().includes(wanted)),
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
            onSearch(text);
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
      {error && (
        <Notice tone="warning">
          <Message text={error.message} />
        </Notice>
      )}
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

const Line = memo(function Line({ number, text }: { number: number; text: string }) {
  const plain = plainText(text.slice(0, LONGEST_LINE));
  return (
    <div className="line" data-number={number} data-error={/\b(\w*Error|ERROR|FATAL|error)\b/.test(plain)}>
      {plain}
      {text.length > LONGEST_LINE && <span className="muted">… (the raw log has the rest)</span>}
    </div>
  );
});
