import { serverNow, serverNowIso } from '../../base/clock.js';
import type { MarkRequest } from '../../protocol/requests.js';
import type { NamedAuthor } from './author.js';
import { sendRequest } from './send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import { isRange, resolveDate, resolveRange } from '../read/dates.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { neverRan, refuseWithoutResults, resultsOf, runsNamed } from './kept-results.js';
import { checkOutputOption, outputOfMark } from './mark-output.js';
import { type OpenDag, openUnlessRetired } from '../read/open-dag.js';
import { checkTasks } from '../read/task-names.js';
import type { DateInput, DateRange, MarkOptions } from '../types/index.js';
import { previewMark, splitName } from '../../core/run/index.js';
import {
  apply,
  countAll,
  dateEntriesOf,
  type Entry,
  lastDateEntry,
  markable,
  oneDatePerRun,
  onlyDate,
  refuse,
  runsIn,
  withinLimit,
} from '../../core/keeper/index.js';

type Scope = { entries: Entry[] } & Pick<MarkRequest, 'dates' | 'output' | 'fills'>;

function scopeOfRuns({ ledger }: OpenDag, dates: DateInput | DateRange): Scope {
  const range = isRange(dates)
    ? resolveRange(ledger, dates, 'new')
    : onlyDate(resolveDate(ledger, dates, 'existing').from);
  const entries = markable(ledger, range, serverNow());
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
  const dateEntries = [...dateEntriesOf(ledger, oneDatePerRun(ledger, entries))].filter(
    ({ run }) => !(stops && run?.running),
  );
  const previews = await mapCalls(dateEntries, async (dateEntry) => {
    const { record } = (await resultsOf(ctx, ledger, dateEntry)) ?? refuseWithoutResults(ledger, dateEntry, 'mark');
    return { slot: dateEntry, ...previewMark(plan, record, options.tasks ?? []) };
  });
  return {
    entries,
    dates: entries.map((entry) => ({ from: entry.from, to: lastDateEntry(ledger, entry).from + 1 })),
    ...(options.as === 'success' && (await outputOfMark(ctx, dag, previews, options, previews.length > 1))),
  };
}

/** The runs that a mark falls on, once it has been found to fit them. */
export async function prepareMark(
  ctx: ClientContext,
  dagId: string,
  dates: DateInput | DateRange,
  options: MarkOptions,
) {
  const { as, tasks = [] } = options;
  if (as !== 'success' && as !== 'failed')
    refuse(`A run or task can be marked success or failed, not "${String(as)}".`);
  const dag = await openUnlessRetired(ctx, dagId);
  checkTasks(dag.plan, tasks);
  checkOutputOption(dag, options);
  return { dag, ...(tasks.length > 0 ? await scopeOfTasks(ctx, dag, dates, options) : scopeOfRuns(dag, dates)) };
}

export async function mark(
  ctx: ClientContext,
  dagId: string,
  dates: DateInput | DateRange,
  options: MarkOptions,
  { by, note }: NamedAuthor,
) {
  const { as, tasks = [] } = options;
  const { dag, entries, ...scope } = await prepareMark(ctx, dagId, dates, options);
  const count = countAll(dag.ledger, entries);
  const [from, to] = [entries[0]!, lastDateEntry(dag.ledger, entries.at(-1)!)].map((one) =>
    new Date(one.from).toISOString(),
  ) as [string, string];
  // The ledger keeps the mark of a whole run for good, so that one's note is only in the history.
  const decision = {
    action: 'marked' as const,
    by,
    at: serverNowIso(),
    ...(tasks.length > 0 && note && { note }),
  };
  const request: MarkRequest = { type: 'mark', ...scope, tasks, mark: { as, decision } };
  if (options.dryRun) apply(dag.ledger, request, serverNow());
  else await sendRequest(ctx, dag.ledger, request);
  return { count, from, to };
}
