import { serverNow } from '../../base/clock.js';
import { formatDay, parseDate } from '../../timetable/date.js';
import type { ClientContext } from '../../temporal/context.js';
import { openDag } from './open-dag.js';
import type { CalendarDay } from '../types/index.js';
import {
  ALL_DATES,
  countDates,
  type Entry,
  finished,
  type Ledger,
  runsIn,
  slice,
  staleEntries,
  stateOf,
} from '../../core/keeper/index.js';
import { cached } from '../../timetable/units.js';

/** How many of the entry's dates fall on each day. */
function* daysOf(ledger: Ledger, entry: Entry): Generator<[day: string, count: number]> {
  for (let rest: Entry | undefined = entry; rest;) {
    const day = formatDay(rest.from, ledger.dag);
    const { end } = parseDate(day, ledger.dag) as { end: number };
    // A repeated hour can show a day's date again after that day has ended.
    const to = Math.max(end, rest.from + 1);
    yield [day, countDates(ledger, { ...rest, to: Math.min(to, rest.to) })];
    rest = slice(ledger, rest, { ...ALL_DATES, from: to });
  }
}

export async function calendar(ctx: ClientContext, dagId: string): Promise<CalendarDay[]> {
  const { ledger } = await openDag(ctx, dagId);
  const days = new Map<string, CalendarDay>();
  const missing = finished(ledger, serverNow()).filter(({ run }) => !run);
  for (const entry of [...runsIn(ledger, ALL_DATES), ...missing]) {
    const state = entry.run ? stateOf(entry.run) : 'missing';
    for (const [day, count] of daysOf(ledger, entry)) {
      const { counts } = cached(days, day, (): CalendarDay => ({ day, counts: {} }));
      counts[state] = (counts[state] ?? 0) + count;
    }
  }
  for (const entry of staleEntries(ledger)) {
    for (const [day, count] of daysOf(ledger, entry)) days.get(day)!.stale = (days.get(day)!.stale ?? 0) + count;
  }
  return [...days.values()].sort((a, b) => (a.day < b.day ? -1 : 1));
}
