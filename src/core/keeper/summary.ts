import { runId } from '../../protocol/names.js';
import type { RunState, RunSummary } from '../../protocol/report.js';
import { toIso } from '../../timetable/intervals.js';
import { activeIn } from './demand.js';
import { countAll, intervalOf } from './entry.js';
import { same } from './same.js';
import { zoneOfRun } from './offsets.js';
import type { DateEntry, DateStatus, Ledger } from './state.js';
import { describeStaleness } from './corrections/describe.js';
import { heldBy, spanOf } from './locate.js';

export function stateOf(run: DateStatus | undefined): RunState {
  if (run?.running) return 'running';
  return run?.outcome && !run.demand ? run.outcome : 'queued';
}

/** How many dates of a wide run have this date's mark, if only some do. */
export function partlyMarked(ledger: Ledger, date: DateEntry): number | undefined {
  const { wide, marked } = date.run ?? {};
  if (!wide || !marked || stateOf(date.run) === 'queued') return undefined;
  const alike = heldBy(ledger, spanOf(ledger, date)).filter(({ run }) => same(run?.marked, marked));
  const count = countAll(ledger, alike);
  return count < wide.size ? count : undefined;
}

/** A date's run, which may be a wide one, as far as the ledger knows it. One that is queued shows the `rerun` that it will have. */
export function summaryOf(ledger: Ledger, date: DateEntry): RunSummary {
  const wide = stateOf(date.run) === 'queued' ? undefined : date.run?.wide;
  const dateEntry = wide ? spanOf(ledger, date) : date;
  const { id: dagId } = ledger.dag;
  const { kind = 'scheduled', backfillId, marked, lastPass, rerun = lastPass } = dateEntry.run ?? {};
  const state = stateOf(dateEntry.run);
  return {
    dagId,
    runId: runId(dagId, dateEntry.from, wide && dateEntry.to),
    state,
    kind,
    ...(backfillId !== undefined && { backfillId }),
    logicalDate: new Date(dateEntry.from).toISOString(),
    ...zoneOfRun(ledger, dateEntry),
    interval: toIso(intervalOf(ledger, dateEntry)),
    ...(wide && { intervals: wide.size }),
    rerun: activeIn(ledger, dateEntry)[0]?.rerun ?? (state === 'queued' ? (rerun ?? -1) + 1 : (rerun ?? 0)),
    ...(activeIn(ledger, dateEntry)[0]?.stop && { cancelling: true }),
    ...describeStaleness(ledger, wide && !date.run?.running ? heldBy(ledger, dateEntry) : [dateEntry]),
    ...(marked && state !== 'queued' && { marked }),
  };
}
