// Reruns and marks, which both go on from what a run has already done.
import { userInfo } from 'node:os';
import { previewRerun } from '../engine/record.js';
import { TempodagError } from '../errors.js';
import { countAll, type Dates, lastSlot, onlyDate, slotsOf } from '../ledger/entry.js';
import { markable } from '../ledger/operator.js';
import { refuse, showDate, withinLimit } from '../ledger/refusals.js';
import type { Entry, Ledger } from '../ledger/state.js';
import { runsIn } from '../ledger/timeline.js';
import { runId } from '../protocol/names.js';
import { isWholeSelection, type Selection } from '../protocol/run.js';
import { ask } from './ask.js';
import type { ClientContext } from './context.js';
import { isRange, resolveDate, resolveRange, resolveRun } from './dates.js';
import { inBatches } from './in-batches.js';
import { type OpenDag, openDag } from './open-dag.js';
import { readRun } from './run-reader.js';
import { checkTasks } from './task-names.js';
import type { DateInput, DateRange, MarkOptions, RerunOptions, RerunReport } from './types.js';

export async function rerun(
  ctx: ClientContext,
  dagId: string,
  dates: DateInput | DateRange,
  { tasks = [], failed = false, only = false, upstream = false, dryRun = false }: RerunOptions,
): Promise<RerunReport> {
  const dag = await openDag(ctx, dagId);
  const { ledger, plan } = dag;
  checkTasks(plan, tasks);
  const selection: Selection = { tasks, failed, descendants: !only, ancestors: upstream };
  const range = runsNamed(ledger, dates);
  const slots = [...slotsOf(ledger, withinLimit(ledger, runsIn(ledger, range)))];
  const all = plan.tasks.map(({ id }) => id);
  const passesOver = (slot: Entry) => isRange(dates) && isPassedOver(slot, selection);
  const redone = isWholeSelection(selection)
    ? slots.map((slot) => ({ slot, tasks: all }))
    : await preview(
        ctx,
        dag,
        slots.filter((slot) => !passesOver(slot)),
        selection,
        'rerun',
      );

  if (!dryRun && redone.length > 0) {
    const chosen = redone.length === slots.length ? [range] : redone.map(({ slot }) => onlyDate(slot.from));
    await ask(ctx, ledger, { type: 'rerun', dates: chosen, selection });
  }
  const runs = redone.map(({ slot, tasks }) => ({
    runId: runId(dagId, slot.from),
    logicalDate: new Date(slot.from).toISOString(),
    tasks,
  }));
  return { dryRun, runs };
}

export async function mark(ctx: ClientContext, dagId: string, dates: DateInput | DateRange, options: MarkOptions) {
  const { as, tasks = [], by = userInfo().username } = options;
  if (as !== 'success' && as !== 'failed')
    refuse(`A run or task can be marked success or failed, not "${String(as)}".`);
  const dag = await openDag(ctx, dagId);
  const { ledger, plan } = dag;
  checkTasks(plan, tasks);
  let ranges: Dates[];
  let entries: Entry[];
  if (tasks.length > 0) {
    const selection = { tasks, failed: false, descendants: false, ancestors: false };
    const named = withinLimit(ledger, runsIn(ledger, runsNamed(ledger, dates)));
    // If none of them has run, the preview says so.
    entries = named.every(neverRan) ? named : named.filter((entry) => !neverRan(entry));
    ranges = entries.map((entry) => ({ from: entry.from, to: lastSlot(ledger, entry).from + 1 }));
    await preview(ctx, dag, [...slotsOf(ledger, entries)], selection, 'mark');
  } else {
    const range = isRange(dates)
      ? resolveRange(ledger, dates, 'new')
      : onlyDate(resolveDate(ledger, dates, 'existing').from);
    ranges = [range];
    entries = markable(ledger, range, Date.now());
    if (entries.length === 0) refuse(`No interval of "${dagId}" starts in that range.`);
  }
  const count = countAll(ledger, entries);
  const decision = { action: 'marked' as const, by, at: new Date().toISOString() };
  await ask(ctx, ledger, { type: 'mark', dates: ranges, tasks, mark: { as, decision } });
  return { count };
}

/** It was cancelled or marked before its first pass. */
const neverRan = ({ run }: Entry) => run?.outcome !== undefined && run.rerun === undefined && !run.running;

/** What a rerun of a range leaves alone: failures that a person has settled, and tasks of dates that have none. */
function isPassedOver(slot: Entry, { tasks, failed }: Selection): boolean {
  const settled = slot.run?.marked !== undefined && slot.run.outcome === 'success';
  return neverRan(slot) ? settled || !failed : settled && tasks.length === 0;
}

function runsNamed(ledger: Ledger, dates: DateInput | DateRange): Dates {
  if (!isRange(dates)) return onlyDate(resolveRun(ledger, dates).from);
  const range = resolveRange(ledger, dates, 'existing');
  if (runsIn(ledger, range).length > 0) return range;
  throw new TempodagError('not_found', `"${ledger.dag.id}" has no run in that range. Use \`tempodag backfill\`.`);
}

/** The runs in which the selection finds anything. It refuses all of them if one has lost its results. */
async function preview(ctx: ClientContext, dag: OpenDag, slots: Entry[], selection: Selection, verb: 'rerun' | 'mark') {
  const { ledger, plan } = dag;
  const previews = await inBatches(slots, async (slot) => {
    const { rerun, running, demand, outcome } = slot.run ?? {};
    if (outcome === undefined && !running && demand) return { slot, tasks: previewRerun(plan, undefined, selection) };
    const record =
      (running ?? rerun !== undefined) ? await readRun(ctx.temporal, runId(plan.id, slot.from)) : undefined;
    if (record ?? running) return { slot, tasks: previewRerun(plan, record, selection) };
    if (outcome === 'success' && selection.tasks.length === 0) return { slot, tasks: [] };
    if (neverRan(slot) && outcome !== 'success' && selection.failed)
      return { slot, tasks: plan.tasks.map(({ id }) => id) };

    const date = showDate(ledger, slot.from);
    const cause = rerun === undefined ? 'it never ran here' : "Temporal's retention has removed them";
    const whole = `tempodag ${verb} ${plan.id} "${date}"${verb === 'mark' ? ' --as STATE' : ''}`;
    return refuse(
      `The run of "${plan.id}" at ${date} has no results to keep: ${cause}. For the whole run: \`${whole}\``,
    );
  });
  return previews.filter(({ tasks }) => tasks.length > 0);
}
