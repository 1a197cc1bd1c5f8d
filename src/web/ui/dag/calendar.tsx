import { memo, useState } from 'react';
import { BackfillDialog } from '../actions/backfill.js';
import { type Answer, useInfo } from '../data/api.js';
import { dagPath, runPath, withQuery } from '../data/paths.js';
import { type Counts, describeCounts, statesIn, totalOf } from '../data/states.js';
import type { CalendarDay, DagDetail } from '../data/types.js';
import { moveByArrows } from '../parts/arrow-keys.js';
import { Legend } from '../parts/state.js';
import { Empty, Loaded } from '../parts/status.js';

const DAY_MS = 86_400_000;
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];
const YEARS_AT_FIRST = 10;

export function Calendar({ dag, answer }: { dag: DagDetail; answer: Answer<CalendarDay[]> }) {
  const canAct = useInfo()?.readOnly === false;
  const [gap, setGap] = useState<string>();
  const [shown, setShown] = useState(YEARS_AT_FIRST);

  return (
    <Loaded answer={answer} what="the calendar">
      {(days) => {
        const years = [...new Set(days.map(({ day }) => day.slice(0, 4)))].sort().reverse();
        if (years.length === 0) return <Empty title="No interval has ended yet" />;
        return (
          <>
            <div className="toolbar calendar-key">
              <Legend states={['success', 'failed', 'missing', 'running', 'queued', 'cancelled']} />
              <span className="muted push">
                Days in {dag.timezone}.{canAct && ' Pick a missing one to backfill it.'}
              </span>
            </div>
            <div className="card scrolls">
              {years.slice(0, shown).map((year) => (
                <Year key={year} dagId={dag.dagId} year={year} all={days} onGap={canAct ? setGap : undefined} />
              ))}
            </div>
            {years.length > shown && <button onClick={() => setShown(shown + YEARS_AT_FIRST)}>Earlier years</button>}
            {gap && <BackfillDialog dag={dag} day={gap} onClose={() => setGap(undefined)} />}
          </>
        );
      }}
    </Loaded>
  );
}

interface YearProps {
  dagId: string;
  year: string;
  all: CalendarDay[];
  onGap?: (day: string) => void;
}

/** Weeks are columns, and start on Monday. */
const Year = memo(function Year({ dagId, year, all, onGap }: YearProps) {
  const days = new Map(all.filter(({ day }) => day.startsWith(year)).map(({ day, counts }) => [day, counts]));
  const totals: Counts = {};
  for (const counts of days.values() as Iterable<Counts>) {
    for (const state of statesIn(counts)) totals[state] = (totals[state] ?? 0) + counts[state]!;
  }
  const first = Date.parse(`${year}-01-01`);
  const lead = (new Date(first).getUTCDay() + 6) % 7;
  const week = (time: number) => Math.floor(((time - first) / DAY_MS + lead) / 7);
  const dates = Array.from({ length: 366 }, (_, index) => new Date(first + index * DAY_MS).toISOString().slice(0, 10));
  const last = [...days.keys()].at(-1);

  return (
    <section className="year" aria-label={year}>
      <div>
        <h2>{year}</h2>
        {statesIn(totals).map((state) => (
          <div key={state} className={state === 'failed' || state === 'missing' ? 'ink' : 'muted'} data-state={state}>
            {describeCounts({ [state]: totals[state] })}
          </div>
        ))}
      </div>
      <div className="days" onKeyDown={moveByArrows}>
        {MONTHS.map((name, month) => (
          <span key={name} className="month" style={{ gridColumn: `${week(Date.UTC(+year, month)) + 1} / span 3` }}>
            {name}
          </span>
        ))}
        {dates.map((day, index) => {
          if (!day.startsWith(year)) return null;
          const [row, column] = [(index + lead) % 7, week(first + index * DAY_MS)];
          const style = { gridArea: `${row + 2} / ${column + 1}` };
          const counts = days.get(day);
          if (!counts) return <span key={day} className="no-day" style={style} />;

          const [state] = statesIn(counts);
          const cell = {
            className: 'glyph',
            style,
            title: `${day}: ${describeCounts(counts)}`,
            tabIndex: day === last ? 0 : -1,
            'data-state': state,
            'data-cell': `${row},${column}`,
          };
          if (state === 'missing' && onGap) return <button key={day} {...cell} onClick={() => onGap(day)} />;
          const href =
            totalOf(counts) === 1 && state !== 'missing'
              ? runPath({ dagId, logicalDate: day })
              : withQuery(dagPath(dagId), { to: day, state: state === 'failed' ? state : undefined });
          return <a key={day} {...cell} href={href} />;
        })}
      </div>
    </section>
  );
});
