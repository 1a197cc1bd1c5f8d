import { type CSSProperties, memo, useState } from 'react';
import type { Answer } from '../data/api.js';
import { type Counts, describeCounts, statesIn } from '../data/states.js';
import type { CalendarDay, DagDetail } from '../data/types.js';
import { moveByArrows } from '../parts/arrow-keys.js';
import { Legend } from '../parts/state.js';
import { Empty, Loaded } from '../parts/status.js';
import { DayActions } from './day.js';

const DAY_MS = 86_400_000;
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];
const YEARS_AT_FIRST = 10;

export function Calendar({ dag, answer }: { dag: DagDetail; answer: Answer<CalendarDay[]> }) {
  const [picked, setPicked] = useState<string>();
  const [shown, setShown] = useState(YEARS_AT_FIRST);

  return (
    <Loaded answer={answer} what="the calendar">
      {(days) => {
        const years = [...new Set(days.map(({ day }) => day.slice(0, 4)))].sort().reverse();
        const day = days.find((one) => one.day === picked);
        if (years.length === 0) return <Empty title="No interval has ended yet" />;
        return (
          <>
            <div className="toolbar calendar-key">
              <Legend states={['success', 'failed', 'missing', 'stale', 'running', 'queued', 'cancelled']} />
              <span className="muted push">Days in {dag.timezone}. Pick one to open, rerun or backfill it.</span>
            </div>
            <div className="card scrolls">
              {years.slice(0, shown).map((year) => (
                <Year key={year} year={year} all={days} onPick={setPicked} />
              ))}
            </div>
            {years.length > shown && <button onClick={() => setShown(shown + YEARS_AT_FIRST)}>Earlier years</button>}
            {day && <DayActions key={day.day} dag={dag} {...day} onClose={() => setPicked(undefined)} />}
          </>
        );
      }}
    </Loaded>
  );
}

interface YearProps {
  year: string;
  all: CalendarDay[];
  onPick: (day: string) => void;
}

/** The style sheet lays weeks out as columns, or on a phone as rows. */
const placeAt = (week: number, weekday = 0) => ({ '--week': week + 1, '--weekday': weekday + 2 }) as CSSProperties;

/** Weeks start on Monday. */
const Year = memo(function Year({ year, all, onPick }: YearProps) {
  const days = new Map(
    all
      .filter(({ day }) => day.startsWith(year))
      .map(({ day, counts, stale }): [string, Counts] => [day, { ...counts, stale }]),
  );
  const totals: Counts = {};
  for (const counts of days.values()) {
    for (const state of statesIn(counts)) totals[state] = (totals[state] ?? 0) + counts[state]!;
  }
  const first = Date.parse(`${year}-01-01`);
  const lead = (new Date(first).getUTCDay() + 6) % 7;
  const week = (time: number) => Math.floor(((time - first) / DAY_MS + lead) / 7);
  const dates = Array.from({ length: 366 }, (_, index) => new Date(first + index * DAY_MS).toISOString().slice(0, 10));
  const [earliest, last] = [[...days.keys()][0]!, [...days.keys()].at(-1)!];
  /** A phone leaves out the months before the first day and after the last. */
  const isIdle = (day: string) => day.slice(0, 7) < earliest.slice(0, 7) || day.slice(0, 7) > last.slice(0, 7);

  return (
    <section className="year" aria-label={year}>
      <div>
        <h2>{year}</h2>
        {statesIn(totals).map((state) => (
          <div
            key={state}
            className={['failed', 'missing', 'stale'].includes(state) ? 'ink' : 'muted'}
            data-state={state}
          >
            {describeCounts({ [state]: totals[state] })}
          </div>
        ))}
      </div>
      <div className="days" onKeyDown={moveByArrows}>
        {MONTHS.map((name, month) => (
          <span
            key={name}
            className="month"
            data-idle={isIdle(`${year}-${String(month + 1).padStart(2, '0')}`)}
            style={placeAt(week(Date.UTC(+year, month)))}
          >
            {name}
          </span>
        ))}
        {dates.map((day, index) => {
          if (!day.startsWith(year)) return null;
          const [row, column] = [(index + lead) % 7, week(first + index * DAY_MS)];
          const style = placeAt(column, row);
          const counts = days.get(day);
          if (!counts) return <span key={day} className="no-day" data-idle={isIdle(day)} style={style} />;

          return (
            <button
              key={day}
              className="glyph"
              style={style}
              title={`${day}: ${describeCounts(counts)}`}
              tabIndex={day === last ? 0 : -1}
              data-state={statesIn(counts)[0]}
              data-cell={`${row},${column}`}
              onClick={() => onPick(day)}
            />
          );
        })}
      </div>
    </section>
  );
});
