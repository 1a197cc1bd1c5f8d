// What a rerun's options find in each run.
import { TempodagError } from '../../base/errors.js';
import {
  changedReads,
  dateEntriesOf,
  type DateEntry,
  describeSplit,
  type Entry,
  isSameRun,
  isSplit,
  type Ledger,
  oneDatePerRun,
  refuse,
  type RunEntry,
  showDate,
  spanOf,
  stalenessOf,
} from '../../core/keeper/index.js';
import { type Blocked, blockedInRerun, mustMove, namesIn, previewRerun } from '../../core/run/index.js';
import type { Selection } from '../../protocol/run.js';
import type { ClientContext } from '../../temporal/context.js';
import type { OpenDag } from '../read/open-dag.js';
import { neverRan, refuseWithoutResults, resultsOf } from './kept-results.js';

/** Tasks and items by name, or all of the run. With no names, the run only leaves its removed tasks behind. */
export type Picked = string[] | 'whole' | 'nothing';

/** What a rerun of a range leaves alone: failures that a person has settled, and tasks of dates that have none. */
export function isPassedOver(dateEntry: DateEntry, { tasks, failed }: Selection): boolean {
  const settled = dateEntry.run?.marked !== undefined && dateEntry.run.outcome === 'success';
  return neverRan(dateEntry) ? settled || !failed : settled && tasks.length === 0;
}

/** Some of a run's tasks are rerun for all of its dates. What is left of a wide run that failed runs whole. */
export function* runsToReopen(ledger: Ledger, entries: Entry[], { tasks }: Selection): Generator<RunEntry> {
  const seen = new Set<number>();
  for (const entry of entries) {
    for (const first of dateEntriesOf(ledger, oneDatePerRun(ledger, [entry]))) {
      const span = spanOf(ledger, first);
      if (!isSplit(ledger, span)) {
        if (!span.run?.wide || !seen.has(span.from)) yield span;
        if (span.run?.wide) seen.add(span.from);
      } else if (tasks.length > 0) refuse(describeSplit(ledger, first));
      else if (!entry.run?.demand) yield { ...first, to: Math.min(entry.to, span.to) };
    }
  }
}

export const staleReadsOf = (ledger: Ledger, entry: Entry): string[] =>
  changedReads(stalenessOf(ledger, entry).map(({ cause }) => cause));

/** With its results gone, or its stale wait no longer deployed, a run can only be repaired whole. */
export async function pickStale(
  ctx: ClientContext,
  { ledger, plan }: OpenDag,
  dateEntry: DateEntry,
  selection: Selection,
): Promise<Picked> {
  if (!isSameRun(ledger, dateEntry) && !dateEntry.run?.running) return plan.tasks.map(({ id }) => id);
  const { record } = (await resultsOf(ctx, ledger, dateEntry)) ?? {};
  const tasks = record ? previewRerun(plan, record, { ...selection, stale: staleReadsOf(ledger, dateEntry) }) : [];
  return tasks.length > 0 ? tasks : 'whole';
}

/** Over a range, each date is asked only for the items that it has. `lacking` gathers those that it has not. */
export interface ItemSearch {
  found: Set<string>;
  lacking: Map<string, TempodagError>;
}

/** A failure that no task accounts for is the whole run's. */
export async function pick(
  ctx: ClientContext,
  { ledger, plan }: OpenDag,
  dateEntry: DateEntry,
  selection: Selection,
  search?: ItemSearch,
  onBlocked?: (blocked: Blocked[]) => void,
): Promise<Picked> {
  const { outcome, marked } = dateEntry.run ?? {};
  if (dateEntry.run?.wide && !isSameRun(ledger, dateEntry)) return outcome === 'success' ? 'nothing' : 'whole';
  const results = await resultsOf(ctx, ledger, dateEntry);
  if (!results) {
    if (outcome === 'success' && selection.tasks.length === 0) return 'nothing';
    if (neverRan(dateEntry) && outcome !== 'success' && selection.failed) return 'whole';
    return refuseWithoutResults(ledger, dateEntry, 'rerun');
  }
  const { record } = results;
  const names = search && record ? namesIn(record, selection.tasks) : selection.tasks;
  for (const name of search ? selection.tasks : []) {
    if (names.includes(name)) search?.found.add(name);
    else if (!search?.lacking.has(name))
      search?.lacking.set(
        name,
        lackOf(() => previewRerun(plan, record, { ...selection, tasks: [name] }), showDate(ledger, dateEntry.from)),
      );
  }
  if (names.length === 0 && selection.tasks.length > 0 && !selection.failed) return 'nothing';
  const tasks = previewRerun(plan, record, { ...selection, tasks: names });
  const unaccounted = marked && outcome === 'failed' && (record?.outcome === 'success' || tasks.length === 0);
  if (selection.failed && unaccounted) return 'whole';
  if (record && tasks.length > 0) onBlocked?.(blockedInRerun(plan, record, { ...selection, tasks: names }, tasks));
  return tasks.length > 0 || (selection.failed && record && mustMove(plan, record)) ? tasks : 'nothing';
}

function lackOf(lookUp: () => unknown, date: string): TempodagError {
  let cause = '';
  try {
    lookUp();
  } catch (error) {
    cause = ` At ${date}: ${(error as Error).message}`;
  }
  return new TempodagError('not_found', `No run in that range has that item.${cause}`);
}
