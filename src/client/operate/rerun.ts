import { runId } from '../../protocol/names.js';
import { isWholeSelection, type Selection } from '../../protocol/run.js';
import { sendRequest } from './send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import { isRange } from '../read/dates.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { neverRan, refuseWithoutResults, resultsOf, runsNamed } from './kept-results.js';
import { type OpenDag, openUnlessRetired } from '../read/open-dag.js';
import { checkTasks } from '../read/task-names.js';
import type { DateInput, DateRange, RerunOptions, RerunReport } from '../types.js';
import { isStuckOnRemoved, previewRerun } from '../../core/run/index.js';
import { onlyDate, dateEntriesOf, withinLimit, type DateEntry, type Entry, runsIn } from '../../core/keeper/index.js';
import { reachedByRerun } from '../read/out-of-bounds.js';

/** Tasks and items by name, or all of the run. With no names, the run only leaves its removed tasks behind. */
type Picked = string[] | 'whole' | 'nothing';

const WHOLE_RUN: Selection = { tasks: [], failed: false, descendants: true, ancestors: false };

export async function rerun(
  ctx: ClientContext,
  dagId: string,
  dates: DateInput | DateRange,
  { tasks = [], failed = false, only = false, upstream = false, dryRun = false }: RerunOptions,
): Promise<RerunReport> {
  const dag = await openUnlessRetired(ctx, dagId);
  const { ledger, plan } = dag;
  checkTasks(plan, tasks);
  const selection: Selection = { tasks, failed, descendants: !only, ancestors: upstream };
  const range = runsNamed(ledger, dates);
  const dateEntries = [...dateEntriesOf(ledger, withinLimit(ledger, runsIn(ledger, range)))];
  const passesOver = (dateEntry: DateEntry) => isRange(dates) && isPassedOver(dateEntry, selection);
  const previews: { slot: Entry; picked: Picked }[] = isWholeSelection(selection)
    ? dateEntries.map((dateEntry) => ({ slot: dateEntry, picked: 'whole' }))
    : await mapCalls(
        dateEntries.filter((dateEntry) => !passesOver(dateEntry)),
        async (dateEntry) => ({ slot: dateEntry, picked: await pick(ctx, dag, dateEntry, selection) }),
      );
  const redone = previews.filter(({ picked }) => picked !== 'nothing');

  for (const whole of dryRun ? [] : [false, true]) {
    const group = redone.filter(({ picked }) => (picked === 'whole') === whole);
    const chosen =
      group.length === dateEntries.length ? [range] : group.map(({ slot: dateEntry }) => onlyDate(dateEntry.from));
    if (group.length > 0)
      await sendRequest(ctx, ledger, { type: 'rerun', dates: chosen, selection: whole ? WHOLE_RUN : selection });
  }
  const all = plan.tasks.map(({ id }) => id);
  const named = ({ from }: Entry) => ({ runId: runId(dagId, from), logicalDate: new Date(from).toISOString() });
  const runs = redone.map(({ slot: dateEntry, picked }) => ({
    ...named(dateEntry),
    tasks: typeof picked === 'string' ? all : picked,
  }));
  const passedOver = tasks.length > 0 ? dateEntries.filter(passesOver).map(named) : [];
  const outOfBounds = reachedByRerun(ledger, range);
  return { dryRun, runs, ...(outOfBounds && { outOfBounds }), ...(passedOver.length > 0 && { passedOver }) };
}

/** What a rerun of a range leaves alone: failures that a person has settled, and tasks of dates that have none. */
function isPassedOver(dateEntry: DateEntry, { tasks, failed }: Selection): boolean {
  const settled = dateEntry.run?.marked !== undefined && dateEntry.run.outcome === 'success';
  return neverRan(dateEntry) ? settled || !failed : settled && tasks.length === 0;
}

/** What the selection finds in a run. A failure that no task accounts for is the whole run's. */
async function pick(
  ctx: ClientContext,
  { ledger, plan }: OpenDag,
  dateEntry: DateEntry,
  selection: Selection,
): Promise<Picked> {
  const { outcome, marked } = dateEntry.run ?? {};
  const results = await resultsOf(ctx, ledger, dateEntry);
  if (results) {
    const tasks = previewRerun(plan, results.record, selection);
    const unaccounted = marked && outcome === 'failed' && (results.record?.outcome === 'success' || tasks.length === 0);
    if (selection.failed && unaccounted) return 'whole';
    const moves = selection.failed && results.record && isStuckOnRemoved(plan, results.record);
    return tasks.length > 0 || moves ? tasks : 'nothing';
  }
  if (outcome === 'success' && selection.tasks.length === 0) return 'nothing';
  if (neverRan(dateEntry) && outcome !== 'success' && selection.failed) return 'whole';
  return refuseWithoutResults(ledger, dateEntry, 'rerun');
}
