// `temporal workflow reset` makes a run go on from an earlier point, and its keeper has no say in that.
import type { RunProgress } from '../../protocol/run.js';
import { activeOn, newActiveRun } from './demand.js';
import { record } from './record.js';
import type { Ledger } from './state.js';
import { dateEntryOn } from './timeline.js';
import { carryCauses } from './corrections/progress.js';
import { isSplit, spanOf } from './locate.js';

/** Counts the run as going again, so that the ledger gets its new outcome. Each reset counts once. */
export function takeReset(ledger: Ledger, { logicalDate, intervals, pass, reset }: RunProgress, now: number): void {
  const active = activeOn(ledger, logicalDate);
  if (active) {
    if (active.pass !== pass || active.reset === reset) return;
    // It has forgotten some of what it reported, and of what it was told.
    Object.assign(active, { reset, serial: -1, sent: 0, stop: active.stop && { ...active.stop, sent: false } });
    return;
  }
  const first = dateEntryOn(ledger, logicalDate);
  const dateEntry = first && spanOf(ledger, first);
  if (dateEntry?.run?.rerun === undefined || dateEntry.run.reset === reset) return;
  // Its dates belong to other runs by now.
  if (dateEntry.from !== logicalDate || dateEntry.run.wide?.size !== intervals || isSplit(ledger, dateEntry)) return;
  const { demand, ...run } = dateEntry.run;
  record(ledger, dateEntry, { kind: run.kind, backfillId: run.backfillId, running: true, wide: run.wide, demand });
  const resumed = newActiveRun({ ...dateEntry, run }, pass, now);
  carryCauses(ledger, resumed);
  ledger.active.push({ ...resumed, rerun: dateEntry.run.rerun, phase: 'open', reset });
}
