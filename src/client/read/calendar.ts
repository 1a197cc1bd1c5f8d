import { serverNow } from '../../base/clock.js';
import { formatDay, parseDate } from '../../timetable/date.js';
import type { ClientContext } from '../../temporal/context.js';
import { openDag } from './open-dag.js';
import type { CalendarDay } from '../types.js';
import { ALL_DATES, countDates, slice, stateOf, finished, runsIn } from '../../core/keeper/index.js';

export async function calendar(ctx: ClientContext, dagId: string): Promise<CalendarDay[]> {
  const { ledger } = await openDag(ctx, dagId);
  const days = new Map<string, CalendarDay['counts']>();
  const missing = finished(ledger, serverNow()).filter(({ run }) => !run);
  for (const entry of [...runsIn(ledger, ALL_DATES), ...missing]) {
    const state = entry.run ? stateOf(entry.run) : 'missing';
    for (let rest: typeof entry | undefined = entry; rest;) {
      const day = formatDay(rest.from, ledger.dag);
      const { end } = parseDate(day, ledger.dag) as { end: number };
      // A repeated hour can show a day's date again after that day has ended.
      const to = Math.max(end, rest.from + 1);
      const counts = days.get(day) ?? {};
      days.set(day, {
        ...counts,
        [state]: (counts[state] ?? 0) + countDates(ledger, { ...rest, to: Math.min(to, rest.to) }),
      });
      rest = slice(ledger, rest, { ...ALL_DATES, from: to });
    }
  }
  return Array.from(days, ([day, counts]) => ({ day, counts })).sort((a, b) => (a.day < b.day ? -1 : 1));
}
