// Makes an active run of dates that have been admitted.
import { tidyCauses } from './corrections/causes.js';
import { carryCauses, noteRerun } from './corrections/progress.js';
import { backfillsOf, isWhole, newActiveRun, share } from './demand.js';
import { countDates, onlyDate } from './entry.js';
import { apart, locate } from './locate.js';
import { record } from './record.js';
import { same } from './same.js';
import type { ActiveRun, DateEntry, DateStatus, Ledger, RunEntry } from './state.js';
import { runsIn } from './timeline.js';
import { isSameRun, keepsParams, widthOf } from './widths.js';

/** A run from before the DAG had a schedule covered no time. An interval with its date becomes its next pass. */
function takeOverInstant(ledger: Ledger, dateEntry: DateEntry): number | undefined {
  const instant = dateEntry.interval
    ? undefined
    : runsIn(ledger, onlyDate(dateEntry.from)).find(({ interval }) => interval);
  if (instant) record(ledger, instant, undefined);
  return instant?.run?.rerun;
}

/** `dates.run` is the status of one of them, with what is asked of all. */
export function activate(ledger: Ledger, dates: RunEntry & { run: DateStatus }, now: number): void {
  const parts = runsIn(ledger, dates).filter(({ interval }) => !interval === !dates.interval);
  const all = parts.map(({ run }) => run!);
  const { demand = {}, kind, backfillId } = dates.run;
  const isSame = isSameRun(ledger, dates);
  const wide = isSame ? dates.run.wide : widthOf(ledger, dates);
  const lastPass = all.reduce((most, run) => Math.max(most, run.rerun ?? run.lastPass ?? -1), -1);
  const pass = (lastPass < 0 && !wide ? (takeOverInstant(ledger, dates) ?? -1) : lastPass) + 1;
  const regrouped = (!isSame && (lastPass >= 0 || all.some(({ outcome }) => outcome))) || undefined;
  const { runId, pass: rerun = 0 } = locate(ledger, dates.from);

  const before = {
    ...dates.run,
    outcome: all.find(({ outcome }) => outcome)?.outcome,
    stale: tidyCauses(all.flatMap(({ stale = [] }) => stale)),
  };
  const slot = {
    ...dates,
    run: { ...(isSame ? before : { ...apart(before), wasWide: before.wide ?? before.wasWide }), wide },
  };
  const active: ActiveRun = { ...newActiveRun(slot, pass, now), backfills: [], regrouped };
  if (keepsParams(dates.run) && (regrouped ?? isWhole(demand))) active.paramsFrom = { runId, rerun };
  for (const part of parts) {
    // Whoever asked something else of some of its dates gets the pass that follows.
    const own = part.run?.demand;
    const isMet =
      same(own, demand) || (own && isWhole(demand) && !own.orders && !own.triggered && own.params === undefined);
    const behind = isMet ? undefined : own;
    for (const id of behind ? [] : backfillsOf(part.run?.demand)) share(active, id, countDates(ledger, part));
    record(ledger, part, { kind, backfillId, running: true, wide, demand: behind });
  }
  carryCauses(ledger, active);
  for (const order of isWhole(demand) ? [] : (demand.orders ?? []))
    if (order.type === 'rerun') noteRerun(active, order);
  ledger.active.push(active);
}
