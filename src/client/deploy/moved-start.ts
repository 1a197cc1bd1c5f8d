// What follows from a deploy that moves `start`.
import {
  ALL_DATES,
  countAll,
  type Entry,
  finished,
  type Ledger,
  owed,
  runsIn,
  slice,
  stateOf,
} from '../../core/keeper/index.js';
import type { Plan } from '../../protocol/plan.js';

const dates = (count: number) => `${count} date${count === 1 ? '' : 's'}`;

/** `ledger` has taken the new Plan. */
export function effectsOfStart(old: Plan, ledger: Ledger, now: number): string[] {
  const { schedule, start = 0 } = ledger.dag;
  if (!old.schedule || !schedule || old.start === undefined || old.start === start) return [];
  if (start > old.start) {
    const left = runsIn(ledger, { from: old.start, to: start }).filter(({ run }) => stateOf(run) !== 'success');
    const count = countAll(ledger, left);
    return count > 0 ? [`gaps and backfills will leave out ${dates(count)} before the new start with no success`] : [];
  }
  const earlier = { ...ALL_DATES, to: old.start };
  const countNew = (entries: Entry[]) =>
    countAll(
      ledger,
      entries.flatMap((entry) => (entry.run ? [] : (slice(ledger, entry, earlier) ?? []))),
    );
  const due = countNew(owed(ledger, now));
  const passed = countNew(finished(ledger, now)) - due;
  return [
    ...(due > 0 ? [`${dates(due)} before the old start will run`] : []),
    ...(passed > 0 ? [`${dates(passed)} before the old start will run only in a backfill`] : []),
  ];
}
