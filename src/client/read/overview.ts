// Every DAG, without the description of each recent run that is most of the time and bytes of `dags`.
import { type DateEntry, type Ledger, stateOf, summaryOf } from '../../core/keeper/index.js';
import type { ClientContext } from '../../temporal/context.js';
import type { DagOverview, RecentRun } from '../types/index.js';
import { factsOfAll, recentDates } from './dags.js';
import { listDags } from './open-dag.js';

/** Only a run that is wide, going or stale takes a summary to tell how it stands. */
function recentRun(ledger: Ledger, dateEntry: DateEntry): RecentRun {
  const { from, run } = dateEntry;
  if (!run?.stale && !run?.wide && !run?.running) return { date: from, state: stateOf(run) };
  const { logicalDate, state, stale, cancelling } = summaryOf(ledger, dateEntry);
  return { date: Date.parse(logicalDate), state, stale: stale && true, cancelling };
}

export async function overview(ctx: ClientContext): Promise<DagOverview[]> {
  return factsOfAll(ctx, await listDags(ctx), (ledger) => ({
    recent: recentDates(ledger).map((date) => recentRun(ledger, date)),
  }));
}
