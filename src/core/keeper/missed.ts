// The intervals that an outage made the schedule pass over. Those of a pause, or before a deploy, were a person's choice.
import type { Dates } from '../../protocol/requests.js';
import { ALL_DATES, countAll, firstDateEntry, lastDateEntry } from './entry.js';
import type { Entry, Ledger } from './state.js';
import { bounds, finishedBefore, intersect, timeline } from './timeline.js';
import { raiseAlert } from './outgoing.js';
import { showDate } from './refusals.js';
import { summaryOf } from './summary.js';

/** With more, the oldest two become one. */
const KEPT = 20;

const unrunIn = (ledger: Ledger, dates: Dates): Entry[] =>
  timeline(ledger, intersect(dates, bounds(ledger))).filter(({ run }) => !run);

/** Call it before the cursor moves on to the date `next`. Gives the dates that were missed. */
export function noteMissed(ledger: Ledger, next: number): Entry[] {
  const { cursor = ALL_DATES.from, schedule, deployedAt, missed = [] } = ledger;
  if (ledger.dag.catchup) return [];
  const since = Math.max(deployedAt, schedule.interruptedAt ?? 0);
  const passed = unrunIn(ledger, {
    from: schedule.interrupted ? Math.max(cursor, finishedBefore(ledger, since)) : cursor,
    to: next,
  });
  if (!passed[0]) return [];
  const kept = [...missed.filter((dates) => unrunIn(ledger, dates).length > 0), { from: passed[0].from, to: next }];
  if (kept.length > KEPT) kept.splice(0, 2, { from: kept[0]!.from, to: kept[1]!.to });
  ledger.missed = kept;
  return passed;
}

/** Those that still have no run, oldest first. */
export const missedEntries = (ledger: Ledger): Entry[] =>
  ledger.missed?.flatMap((dates) => unrunIn(ledger, dates)) ?? [];

export function alertOfMissed(ledger: Ledger, passed: Entry[], now: number): void {
  const [first, last] = [passed[0], passed.at(-1)];
  if (!first || !last) return;
  const [from, to] = [first, lastDateEntry(ledger, last)].map((entry) => showDate(ledger, entry.from));
  const { id } = ledger.dag;
  const count = countAll(ledger, passed);
  const text =
    `${id} passed over ${count === 1 ? '1 interval' : `${count} intervals`} in an outage, since catchup is off. ` +
    `To run what it missed: tempodag backfill ${id} --from "${from}" --to "${to}"`;
  raiseAlert(ledger, 'onWarning', { ...summaryOf(ledger, firstDateEntry(ledger, first)), text }, now);
}
