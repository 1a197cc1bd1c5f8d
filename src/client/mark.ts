import { userInfo } from 'node:os';
import { splitName } from '../engine/names.js';
import { previewMark } from '../engine/record.js';
import { countAll, lastSlot, onlyDate, slotsOf } from '../ledger/entry.js';
import { markable } from '../ledger/operator.js';
import { refuse, withinLimit } from '../ledger/refusals.js';
import type { MarkRequest } from '../ledger/requests.js';
import type { Entry } from '../ledger/state.js';
import { runsIn } from '../ledger/timeline.js';
import { ask } from './ask.js';
import type { ClientContext } from './context.js';
import { isRange, resolveDate, resolveRange } from './dates.js';
import { inBatches } from './in-batches.js';
import { neverRan, refuseWithoutResults, resultsOf, runsNamed } from './kept-results.js';
import { checkOutputOption, outputOfMark } from './mark-output.js';
import { type OpenDag, openUnlessRetired } from './open-dag.js';
import { checkTasks } from './task-names.js';
import type { DateInput, DateRange, MarkOptions } from './types.js';

type Scope = { entries: Entry[] } & Pick<MarkRequest, 'dates' | 'output' | 'fills'>;

function scopeOfRuns({ ledger }: OpenDag, dates: DateInput | DateRange): Scope {
  const range = isRange(dates)
    ? resolveRange(ledger, dates, 'new')
    : onlyDate(resolveDate(ledger, dates, 'existing').from);
  const entries = markable(ledger, range, Date.now());
  if (entries.length === 0) refuse(`No interval of "${ledger.dag.id}" starts in that range.`);
  return { entries, dates: [range] };
}

/** It refuses all the runs if the mark does not fit one of them. */
async function scopeOfTasks(
  ctx: ClientContext,
  dag: OpenDag,
  dates: DateInput | DateRange,
  options: MarkOptions,
): Promise<Scope> {
  const { ledger, plan } = dag;
  const named = withinLimit(ledger, runsIn(ledger, runsNamed(ledger, dates)));
  // If none of them has run, the preview says so.
  const entries = named.every(neverRan) ? named : named.filter((entry) => !neverRan(entry));
  // Reading an open run needs a worker, and stopping a whole task must not.
  const stops = options.as === 'failed' && options.tasks?.every((name) => splitName(name).key === undefined);
  const slots = [...slotsOf(ledger, entries)].filter(({ run }) => !(stops && run?.running));
  const previews = await inBatches(slots, async (slot) => {
    const { record } = (await resultsOf(ctx, ledger, slot)) ?? refuseWithoutResults(ledger, slot, 'mark');
    return { slot, ...previewMark(plan, record, options.tasks ?? []) };
  });
  return {
    entries,
    dates: entries.map((entry) => ({ from: entry.from, to: lastSlot(ledger, entry).from + 1 })),
    ...(options.as === 'success' && (await outputOfMark(ctx, dag, previews, options, previews.length > 1))),
  };
}

export async function mark(ctx: ClientContext, dagId: string, dates: DateInput | DateRange, options: MarkOptions) {
  const { as, tasks = [], by = userInfo().username } = options;
  if (as !== 'success' && as !== 'failed')
    refuse(`A run or task can be marked success or failed, not "${String(as)}".`);
  const dag = await openUnlessRetired(ctx, dagId);
  checkTasks(dag.plan, tasks);
  checkOutputOption(dag, options);
  const { entries, ...scope } =
    tasks.length > 0 ? await scopeOfTasks(ctx, dag, dates, options) : scopeOfRuns(dag, dates);
  const count = countAll(dag.ledger, entries);
  const decision = { action: 'marked' as const, by, at: new Date().toISOString() };
  await ask(ctx, dag.ledger, { type: 'mark', ...scope, tasks, mark: { as, decision } });
  return { count };
}
