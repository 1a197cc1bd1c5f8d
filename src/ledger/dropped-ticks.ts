// Ticks that Temporal drops from a backfill with no overlap policy. It only counts them, so we work out which they were.
import { ticksOf } from '../timetable/ticks.js';
import { recheckBy } from './pause.js';
import type { Ledger } from './state.js';
import { latestFinished } from './timeline.js';
import { warn } from './warnings.js';

/** The count rises at once, while the tick that was not dropped has yet to pass through a workflow of its own. */
const FIRST_TICK_WITHIN_MS = 60_000;

/** Takes Temporal's count of all the ticks that it has dropped. */
export function learnDropped(ledger: Ledger, dropped: number, now: number): void {
  const { dag, schedule } = ledger;
  if (dropped > schedule.dropped) {
    const waitUntil = (schedule.droppedSeenAt ??= now) + FIRST_TICK_WITHIN_MS;
    if (dag.schedule && schedule.backfilledTick === undefined && now < waitUntil) return recheckBy(ledger, waitUntil);
    warnOfDropped(ledger, dropped - schedule.dropped, now);
    delete schedule.backfilledTick;
  }
  schedule.dropped = dropped;
  delete schedule.droppedSeenAt;
  // Once the check that a tick asked for has been made, later drops belong to another backfill.
  if (schedule.recheckAt === undefined) delete schedule.backfilledTick;
}

function warnOfDropped(ledger: Ledger, count: number, now: number): void {
  const { id, schedule: rule } = ledger.dag;
  const first = ledger.schedule.backfilledTick;
  const cause = `Temporal dropped ${count} ${count === 1 ? 'tick' : 'ticks'} of "${id}" for want of --overlap-policy.`;
  if (!rule || first === undefined) {
    return warn(ledger, { message: `${cause} Repeat the command with --overlap-policy AllowAll.`, at: now });
  }
  // Temporal starts a backfill's first tick, and drops those that follow while that one is open.
  const ticks = ticksOf(rule);
  const from = ticks.after(first);
  let to = from;
  for (let left = Math.min(count, 100_000) - 1; left > 0 && ticks.after(to) <= now; left--) to = ticks.after(to);
  const iso = (time: number) => new Date(time).toISOString().replace('.000', '');
  const message =
    `${cause} To run them: temporal schedule backfill --schedule-id ${id} ` +
    `--start-time ${iso(from)} --end-time ${iso(to)} --overlap-policy AllowAll`;
  warn(ledger, { message, at: now, date: latestFinished(ledger, to)?.from });
}
