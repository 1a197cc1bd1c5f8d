// Lists of runs. The ledger says which exist; Temporal adds their times and versions, or past its retention the store.
import { serverNow } from '../../base/clock.js';
import { WORKFLOW_TYPES } from '../../protocol/names.js';
import { type IsoInterval, RUN_STATES, type RunSummary } from '../../protocol/report.js';
import { MEMO_KEY, type RunMemo } from '../../protocol/run.js';
import { parseDate } from '../../timetable/date.js';
import { toIso } from '../../timetable/intervals.js';
import type { ClientContext } from '../../temporal/context.js';
import { collect, pagesOf } from '../../base/pages.js';
import { withKeptSummaries } from './expired-runs.js';
import { datesInOrder, type OrderedDate } from './run-order.js';
import { datesOf, resolveRange } from './dates.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { listDags, type ListedDag, openDag } from './open-dag.js';
import { describeRun } from '../../temporal/run-reader.js';
import type { DateRange, RunFilter } from '../types/index.js';
import {
  activeOn,
  ALL_DATES,
  dateEntriesOf,
  type DateEntry,
  type Entry,
  finished,
  idOfSpan,
  intersect,
  intervalOf,
  type Ledger,
  locate,
  oneDatePerRun,
  partlyMarked,
  refuse,
  runsIn,
  spanOf,
  staleEntries,
  stateOf,
  summaryOf,
  withinLimit,
} from '../../core/keeper/index.js';

/** Temporal's list lags by a moment, so up to this many runs that it does not account for are asked after. */
const ASKED_AFTER = 48;
const IDS_IN_A_QUERY = 250;
const RUNS_IN_A_PAGE = 10_000;

export interface Execution {
  open: boolean;
  memo: RunMemo;
  startedAt: number;
  endedAt?: number;
}

type Executions = Map<string, Execution>;

export const listRuns = (ctx: ClientContext, filter: RunFilter): Promise<RunSummary[]> =>
  collect(streamRuns(ctx, filter));

/** Oldest first. It holds one page at a time. */
export async function* streamRuns(
  ctx: ClientContext,
  filter: RunFilter,
  among?: ListedDag[],
): AsyncGenerator<RunSummary> {
  const { dagId, state, limit, times = true } = filter;
  if (state !== undefined && !RUN_STATES.includes(state))
    refuse(`"${state}" is not a state. Use ${RUN_STATES.join(', ')}.`);
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0))
    refuse('The limit must be a whole number from 1.');
  const dates = [filter.date, filter.from, filter.to].filter((date) => date !== undefined);
  const needsRuns = dates.some((date) => parseDate(date, 'UTC').kind === 'latest');
  const dags = among ?? (dagId === undefined ? await listDags(ctx) : [await openDag(ctx, dagId)]);
  const chosen = dags
    .filter(({ ledger }) => !needsRuns || runsIn(ledger, ALL_DATES).length > 0)
    .map(({ ledger }) => ({ ledger, entries: choose(ledger, filter) }));
  for (const page of pagesOf(datesInOrder(chosen, limit), RUNS_IN_A_PAGE)) {
    yield* times ? await viewPage(ctx, page) : page.map(({ ledger, dateEntry }) => summaryOf(ledger, dateEntry));
  }
}

function choose(ledger: Ledger, { date, state, stale, limit, ...range }: RunFilter): Entry[] {
  const within = resolveRange(ledger, range, 'existing');
  const entries = (date === undefined ? [ALL_DATES] : datesOf(ledger, date, 'existing'))
    .flatMap((dates) => (stale ? staleEntries : runsIn)(ledger, intersect(dates, within)))
    .filter(({ run }) => state === undefined || stateOf(run) === state);
  const runs = oneDatePerRun(ledger, entries);
  return limit === undefined ? withinLimit(ledger, runs) : runs;
}

async function viewPage(ctx: ClientContext, page: OrderedDate[]): Promise<RunSummary[]> {
  const byLedger = new Map<Ledger, Entry[]>(page.map(({ ledger }) => [ledger, []]));
  for (const { ledger, dateEntry } of page) byLedger.get(ledger)?.push(dateEntry);
  const ending = new Set(page.flatMap(({ ledger, isLast }) => (isLast ? ledger : [])));
  const listed = await listTogether(ctx, byLedger);
  const views = await mapCalls([...byLedger], async ([ledger, dateEntries]) => {
    const runs = await viewRuns(ctx, ledger, dateEntries, { listed: listed.get(ledger), newest: ending.has(ledger) });
    return [ledger, runs.reverse()] as const;
  });
  const remaining = new Map(views);
  return page.map(({ ledger }) => remaining.get(ledger)!.pop()!);
}

const hasBegun = ({ run }: Entry) => run?.running ?? run?.rerun !== undefined;

/** A page of many DAGs has few runs of each, and a namespace allows few listings, so those DAGs share theirs. */
async function listTogether(ctx: ClientContext, byLedger: Map<Ledger, Entry[]>): Promise<Map<Ledger, Executions>> {
  const few = [...byLedger]
    .map(([ledger, entries]) => ({ ledger, begun: entries.filter(hasBegun) }))
    .filter(({ begun }) => begun.length < IDS_IN_A_QUERY);
  if (few.length < 2) return new Map();
  const ids = few.flatMap(({ ledger, begun }) => begun.map(({ from }) => `'${locate(ledger, from).runId}'`));
  const listed: Executions = new Map();
  for (const some of pagesOf(ids, IDS_IN_A_QUERY)) {
    for (const [id, execution] of await listExecutions(ctx, `IN (${some.join()})`)) listed.set(id, execution);
  }
  return new Map(few.map(({ ledger }) => [ledger, listed]));
}

export async function viewRun(ctx: ClientContext, ledger: Ledger, dateEntry: DateEntry): Promise<RunSummary> {
  return (await viewRuns(ctx, ledger, [dateEntry]))[0]!;
}

/** The one view of a run, for `runs`, `status`, the grid and `why`. `dateEntries` are in order. */
export async function viewRuns(
  ctx: ClientContext,
  ledger: Ledger,
  dateEntries: DateEntry[],
  { listed, newest = true }: { listed?: Executions; newest?: boolean } = {},
): Promise<RunSummary[]> {
  const idOf = (dateEntry: DateEntry) => idOfSpan(ledger, spanOf(ledger, dateEntry));
  const begun = dateEntries.filter(hasBegun);
  const ids = begun.map(idOf).sort();
  const executions: Executions =
    listed ??
    (ids.length > 1
      ? await listExecutions(ctx, `BETWEEN '${ids[0]}' AND '${ids.at(-1)}'`)
      : new Map<string, Execution>());
  const doubtful = begun.filter((dateEntry) => {
    const execution = executions.get(idOf(dateEntry));
    // On an earlier page of a long list, a run that has ended and is not listed is past retention.
    if (!newest && !execution && !dateEntry.run?.running) return false;
    return (
      execution?.open !== Boolean(dateEntry.run?.running) || execution.memo.rerun < summaryOf(ledger, dateEntry).rerun
    );
  });
  await mapCalls(doubtful.slice(-ASKED_AFTER).map(idOf), async (id) => {
    const execution = await describeRun(ctx.temporal, id);
    if (execution) executions.set(id, execution);
    else executions.delete(id);
  });
  const runs = dateEntries.map((dateEntry) => merge(ledger, dateEntry, executions.get(idOf(dateEntry))));
  return newest ? withKeptSummaries(ctx, ledger, runs) : runs;
}

function merge(ledger: Ledger, dateEntry: DateEntry, execution: Execution | undefined): RunSummary {
  const markedIntervals = partlyMarked(ledger, dateEntry);
  const summary = { ...summaryOf(ledger, dateEntry), ...(markedIntervals && { markedIntervals }) };
  const pass = activeOn(ledger, dateEntry.from)?.pass;
  if (summary.state === 'queued' || (pass === undefined && dateEntry.run?.rerun === undefined)) return summary;
  if (!execution || execution.startedAt < (ledger.bornAt ?? 0) || execution.memo.pass < (pass ?? 0)) {
    return pass === undefined ? { ...summary, expired: true } : summary;
  }
  const { memo, startedAt, endedAt } = execution;
  return {
    ...summary,
    version: memo.version,
    ...(memo.build !== undefined && { build: memo.build }),
    startedAt: new Date(memo.startedAt ?? startedAt).toISOString(),
    ...(endedAt !== undefined && pass === undefined && { endedAt: new Date(memo.endedAt ?? endedAt).toISOString() }),
  };
}

/** The latest execution of each run whose id meets `condition`. A DAG's id holds no quote. */
async function listExecutions({ temporal }: ClientContext, condition: string): Promise<Map<string, Execution>> {
  const query = `WorkflowType = '${WORKFLOW_TYPES.run}' AND ExecutionStatus != 'ContinuedAsNew' AND WorkflowId ${condition}`;
  const latest = new Map<string, Execution>();
  for await (const { workflowId, memo, startTime, closeTime } of temporal.workflow.list({ query, pageSize: 1000 })) {
    const startedAt = startTime.getTime();
    if (startedAt < (latest.get(workflowId)?.startedAt ?? 0)) continue;
    const endedAt = closeTime?.getTime();
    latest.set(workflowId, { open: endedAt === undefined, memo: memo?.[MEMO_KEY] as RunMemo, startedAt, endedAt });
  }
  return latest;
}

export async function gaps(ctx: ClientContext, dagId: string, range: Partial<DateRange> = {}): Promise<IsoInterval[]> {
  const { ledger } = await openDag(ctx, dagId);
  const unmet = finished(ledger, serverNow(), resolveRange(ledger, range, 'new')).filter(
    ({ run }) => stateOf(run) !== 'success',
  );
  return Array.from(dateEntriesOf(ledger, withinLimit(ledger, unmet)), (dateEntry) =>
    toIso(intervalOf(ledger, dateEntry)),
  );
}
