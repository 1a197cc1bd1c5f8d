import { previewRerun } from '../engine/record.js';
import { onlyDate, slotsOf } from '../ledger/entry.js';
import { withinLimit } from '../ledger/refusals.js';
import type { Entry } from '../ledger/state.js';
import { runsIn } from '../ledger/timeline.js';
import { runId } from '../protocol/names.js';
import { isWholeSelection, type Selection } from '../protocol/run.js';
import { ask } from './ask.js';
import type { ClientContext } from './context.js';
import { isRange } from './dates.js';
import { inBatches } from './in-batches.js';
import { neverRan, refuseWithoutResults, resultsOf, runsNamed } from './kept-results.js';
import { type OpenDag, openUnlessRetired } from './open-dag.js';
import { checkTasks } from './task-names.js';
import type { DateInput, DateRange, RerunOptions, RerunReport } from './types.js';

/** Tasks and items by name, or all of the run. */
type Picked = string[] | 'whole';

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
  const slots = [...slotsOf(ledger, withinLimit(ledger, runsIn(ledger, range)))];
  const passesOver = (slot: Entry) => isRange(dates) && isPassedOver(slot, selection);
  const previews: { slot: Entry; picked: Picked }[] = isWholeSelection(selection)
    ? slots.map((slot) => ({ slot, picked: 'whole' }))
    : await inBatches(
        slots.filter((slot) => !passesOver(slot)),
        async (slot) => ({ slot, picked: await pick(ctx, dag, slot, selection) }),
      );
  const redone = previews.filter(({ picked }) => picked === 'whole' || picked.length > 0);

  for (const whole of dryRun ? [] : [false, true]) {
    const group = redone.filter(({ picked }) => (picked === 'whole') === whole);
    const chosen = group.length === slots.length ? [range] : group.map(({ slot }) => onlyDate(slot.from));
    if (group.length > 0)
      await ask(ctx, ledger, { type: 'rerun', dates: chosen, selection: whole ? WHOLE_RUN : selection });
  }
  const all = plan.tasks.map(({ id }) => id);
  const named = ({ from }: Entry) => ({ runId: runId(dagId, from), logicalDate: new Date(from).toISOString() });
  const runs = redone.map(({ slot, picked }) => ({ ...named(slot), tasks: picked === 'whole' ? all : picked }));
  const passedOver = tasks.length > 0 ? slots.filter(passesOver).map(named) : [];
  return { dryRun, runs, ...(passedOver.length > 0 && { passedOver }) };
}

/** What a rerun of a range leaves alone: failures that a person has settled, and tasks of dates that have none. */
function isPassedOver(slot: Entry, { tasks, failed }: Selection): boolean {
  const settled = slot.run?.marked !== undefined && slot.run.outcome === 'success';
  return neverRan(slot) ? settled || !failed : settled && tasks.length === 0;
}

/** What the selection finds in a run. A failure that no task accounts for is the whole run's. */
async function pick(ctx: ClientContext, { ledger, plan }: OpenDag, slot: Entry, selection: Selection): Promise<Picked> {
  const { outcome, marked } = slot.run ?? {};
  const results = await resultsOf(ctx, ledger, slot);
  if (results) {
    const tasks = previewRerun(plan, results.record, selection);
    const unaccounted = marked && outcome === 'failed' && (results.record?.outcome === 'success' || tasks.length === 0);
    return selection.failed && unaccounted ? 'whole' : tasks;
  }
  if (outcome === 'success' && selection.tasks.length === 0) return [];
  if (neverRan(slot) && outcome !== 'success' && selection.failed) return 'whole';
  return refuseWithoutResults(ledger, slot, 'rerun');
}
