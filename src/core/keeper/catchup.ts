// Moves the cursor over finished intervals, and queues those that the schedule owes.
import type { Turn } from './commands.js';
import { activeIn, enqueue } from './demand.js';
import { ALL_DATES, firstDateEntry, intervalOf, lastDateEntry, slice } from './entry.js';
import { alertOfMissed, noteMissed } from './missed.js';
import { pauseState, schedulePauseCheck } from './pause.js';
import type { Entry, Ledger } from './state.js';
import { bounds, dateEntryFrom, finished, finishedBefore, runsIn } from './timeline.js';

/** A keeper that is no later than this was busy, not away, and passes over nothing. */
const OUTAGE_MS = 10_000;

/** The date that the schedule will run next. One that is queued already may be waiting out its `delay`. */
export function upcoming(ledger: Ledger, now: number): Entry | undefined {
  if (ledger.dag.delay > 0) {
    const delayed = { ...ALL_DATES, from: finishedBefore(ledger, now - ledger.dag.delay) };
    const waiting = runsIn(ledger, delayed).find(({ run, interval }) => run?.demand?.scheduled && !interval);
    if (waiting) return firstDateEntry(ledger, waiting);
  }
  const [due] = owed(ledger, now);
  return due ? firstDateEntry(ledger, due) : nextScheduled(ledger);
}

function nextScheduled(ledger: Ledger): Entry | undefined {
  if (!ledger.dag.schedule) return undefined;
  const { from, to } = bounds(ledger);
  const dateEntry = dateEntryFrom(ledger, Math.max(from, ledger.cursor ?? from));
  return dateEntry && dateEntry.from < to ? dateEntry : undefined;
}

export function followSchedule(ledger: Ledger, turn: Turn): void {
  const next = nextScheduled(ledger);
  if (!next) return;
  const { end } = intervalOf(ledger, next);
  if (end > turn.now) return turn.wakeBy(end);
  if (pauseState(ledger, turn.now) !== 'running') return schedulePauseCheck(ledger, turn);
  const due = owed(ledger, turn.now);
  if (due[0]) alertOfMissed(ledger, noteMissed(ledger, due[0].from), turn.now);
  for (const entry of due) {
    // Joining a first pass keeps it going if whoever else asked withdraws.
    if (!entry.run || (!entry.run.outcome && !entry.run.running))
      enqueue(ledger, entry, 'scheduled', { scheduled: true });
    for (const active of activeIn(ledger, entry)) if (!active.slot.run?.outcome) active.shared = true;
    ledger.cursor = lastDateEntry(ledger, entry).from + 1;
  }
  ledger.schedule.interrupted = false;
  followSchedule(ledger, turn);
}

/** The finished intervals past the cursor that `catchup` lets through, whether or not they have a run. */
export function owed(ledger: Ledger, now: number): Entry[] {
  if (!ledger.dag.schedule) return [];
  const missed = finished(ledger, now, { from: ledger.cursor ?? ALL_DATES.from, to: ALL_DATES.to });
  const [first, last] = [missed[0], missed.at(-1)];
  if (!first || !last || ledger.dag.catchup) return missed;
  const punctual =
    !ledger.schedule.interrupted && now - intervalOf(ledger, firstDateEntry(ledger, first)).end <= OUTAGE_MS;
  if (punctual) return missed;
  // Two finish at once where an interval gives way to `at`, and both are the latest.
  const from = finishedBefore(ledger, intervalOf(ledger, lastDateEntry(ledger, last)).end - 1);
  return missed.flatMap((entry) => slice(ledger, entry, { ...ALL_DATES, from }) ?? []);
}
