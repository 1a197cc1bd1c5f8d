import { pagesOf } from '../../base/pages.js';
import { runId } from '../../protocol/names.js';
import { isWholeSelection, type Selection } from '../../protocol/run.js';
import { sendRequest } from './send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import { isRange } from '../read/dates.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { neverRan, refuseWithoutResults, resultsOf, runsNamed } from './kept-results.js';
import { type OpenDag, openUnlessRetired } from '../read/open-dag.js';
import { checkTasks } from '../read/task-names.js';
import type { DateInput, DateRange, RerunOptions, RerunPreview, RerunReport } from '../types.js';
import { mustMove, previewRerun } from '../../core/run/index.js';
import {
  countAll,
  onlyDate,
  dateEntriesOf,
  withinLimit,
  type DateEntry,
  type Entry,
  runsIn,
} from '../../core/keeper/index.js';
import { reachedByRerun } from '../read/out-of-bounds.js';

/** Tasks and items by name, or all of the run. With no names, the run only leaves its removed tasks behind. */
type Picked = string[] | 'whole' | 'nothing';

interface Redone {
  date: number;
  picked: Exclude<Picked, 'nothing'>;
}

const WHOLE_RUN: Selection = { tasks: [], failed: false, descendants: true, ancestors: false };

/** Each may need its record read, so they are judged this many at a time. */
const RUNS_IN_A_PAGE = 256;

export async function rerun(
  ctx: ClientContext,
  dagId: string,
  dates: DateInput | DateRange,
  options: RerunOptions,
): Promise<RerunReport> {
  const { dryRun = false } = options;
  const { ledger, selection, range, count, redone, describe, passedOver } = await prepare(ctx, dagId, dates, options);
  const runs: RerunReport['runs'] = [];
  const groups = { partial: [] as number[], whole: [] as number[] };
  for await (const run of redone()) {
    runs.push(describe(run));
    groups[run.picked === 'whole' ? 'whole' : 'partial'].push(run.date);
  }
  const passed = passedOver && [...passedOver];
  for (const group of dryRun ? [] : [groups.partial, groups.whole]) {
    if (group.length === 0) continue;
    const chosen = group.length === count ? [range] : group.map(onlyDate);
    await sendRequest(ctx, ledger, {
      type: 'rerun',
      dates: chosen,
      selection: group === groups.whole ? WHOLE_RUN : selection,
    });
  }
  const outOfBounds = reachedByRerun(ledger, range);
  return { dryRun, runs, ...(outOfBounds && { outOfBounds }), ...(passed && { passedOver: passed }) };
}

export async function streamRerunPreview(
  ctx: ClientContext,
  dagId: string,
  dates: DateInput | DateRange,
  options: RerunOptions,
): Promise<RerunPreview> {
  const { ledger, range, redone, describe, passedOver } = await prepare(ctx, dagId, dates, options);
  async function* runs() {
    for await (const run of redone()) yield describe(run);
  }
  return { dryRun: true, runs: runs(), outOfBounds: reachedByRerun(ledger, range), passedOver };
}

/** A range may hold a million runs, so they are gone through only as they are asked for. */
async function prepare(
  ctx: ClientContext,
  dagId: string,
  dates: DateInput | DateRange,
  { tasks = [], failed = false, only = false, upstream = false }: RerunOptions,
) {
  const dag = await openUnlessRetired(ctx, dagId);
  const { ledger, plan } = dag;
  checkTasks(plan, tasks);
  const selection: Selection = { tasks, failed, descendants: !only, ancestors: upstream };
  const range = runsNamed(ledger, dates);
  const entries = withinLimit(ledger, runsIn(ledger, range));
  const passesOver = (entry: Entry) => isRange(dates) && !isWholeSelection(selection) && isPassedOver(entry, selection);
  const all = plan.tasks.map(({ id }) => id);
  const named = (date: number) => ({ runId: runId(dagId, date), logicalDate: new Date(date).toISOString() });

  async function* redone(): AsyncGenerator<Redone> {
    const judged = entries.filter((entry) => !passesOver(entry));
    for (const page of pagesOf(dateEntriesOf(ledger, judged), RUNS_IN_A_PAGE)) {
      const picks = isWholeSelection(selection) ? [] : await mapCalls(page, (one) => pick(ctx, dag, one, selection));
      for (const [position, { from: date }] of page.entries()) {
        const picked = picks[position] ?? 'whole';
        if (picked !== 'nothing') yield { date, picked };
      }
    }
  }
  const passed = tasks.length > 0 ? entries.filter(passesOver) : [];
  function* passedOver() {
    for (const { from } of dateEntriesOf(ledger, passed)) yield named(from);
  }
  return {
    ledger,
    selection,
    range,
    count: countAll(ledger, entries),
    redone,
    describe: ({ date, picked }: Redone) => ({ ...named(date), tasks: picked === 'whole' ? all : picked }),
    passedOver: passed.length > 0 ? { [Symbol.iterator]: passedOver } : undefined,
  };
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
    const moves = selection.failed && results.record && mustMove(plan, results.record);
    return tasks.length > 0 || moves ? tasks : 'nothing';
  }
  if (outcome === 'success' && selection.tasks.length === 0) return 'nothing';
  if (neverRan(dateEntry) && outcome !== 'success' && selection.failed) return 'whole';
  return refuseWithoutResults(ledger, dateEntry, 'rerun');
}
