import { runId } from '../protocol/names.js';
import type { RunState, RunSummary } from '../protocol/report.js';
import { toIso } from '../timetable/intervals.js';
import { activeIn } from './demand.js';
import { intervalOf } from './entry.js';
import type { Entry, Ledger, Run } from './state.js';

export function stateOf(run: Run | undefined): RunState {
  if (run?.running) return 'running';
  return run?.outcome && !run.demand ? run.outcome : 'queued';
}

/** A slot's run as far as the ledger knows it. One that is queued shows the `rerun` that it will have. */
export function summaryOf(ledger: Ledger, slot: Entry): RunSummary {
  const { id: dagId, timezone } = ledger.dag;
  const { kind = 'scheduled', backfillId, marked, rerun } = slot.run ?? {};
  const state = stateOf(slot.run);
  return {
    dagId,
    runId: runId(dagId, slot.from),
    state,
    kind,
    ...(backfillId !== undefined && { backfillId }),
    logicalDate: new Date(slot.from).toISOString(),
    timezone,
    interval: toIso(intervalOf(ledger, slot)),
    rerun: activeIn(ledger, slot)[0]?.rerun ?? (state === 'queued' ? (rerun ?? -1) + 1 : (rerun ?? 0)),
    ...(marked && state !== 'queued' && { marked }),
  };
}
