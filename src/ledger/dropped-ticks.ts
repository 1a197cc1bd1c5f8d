// Ticks that Temporal drops from a backfill with no overlap policy. It only counts them, so we work out which they were.
import { nthFiring } from '../timetable/firings.js';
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
  const cause = (ticks: number) =>
    `Temporal dropped ${ticks} ${ticks === 1 ? 'tick' : 'ticks'} of "${id}" for want of --overlap-policy.`;
  if (!rule || first === undefined) {
    return warn(ledger, { message: `${cause(count)} Repeat the command with --overlap-policy AllowAll.`, at: now });
  }
  // Temporal starts a backfill's first tick, and drops the firings that follow while that one is open, extra ones too.
  const end = nthFiring(rule, first, Math.min(count, 100_000), now) + 1;
  const ticks = ticksOf(rule);
  const [from, to] = [ticks.after(first), ticks.before(end)];
  if (to < from) return;
  const iso = (time: number) => new Date(time).toISOString().replace('.000', '');
  const message =
    `${cause(ticks.count(from, end))} To run them: temporal schedule backfill --schedule-id ${id} ` +
    `--start-time ${iso(from)} --end-time ${iso(to)} --overlap-policy AllowAll`;
  warn(ledger, { message, at: now, date: latestFinished(ledger, to)?.from });
}
