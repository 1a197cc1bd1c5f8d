// Lists of runs. The ledger says which exist; Temporal adds the times and versions of those it still has.
import { ALL_DATES, intervalOf, slotsOf } from '../ledger/entry.js';
import { refuse, withinLimit } from '../ledger/refusals.js';
import type { Entry, Ledger } from '../ledger/state.js';
import { stateOf, summaryOf } from '../ledger/summary.js';
import { finished, intersect, runsIn } from '../ledger/timeline.js';
import { runId, WORKFLOW_TYPES } from '../protocol/names.js';
import { type IsoInterval, RUN_STATES, type RunSummary } from '../protocol/report.js';
import { MEMO_KEY, type RunMemo } from '../protocol/run.js';
import { parseDate } from '../timetable/date.js';
import { toIso } from '../timetable/intervals.js';
import type { ClientContext } from './context.js';
import { datesOf, resolveRange } from './dates.js';
import { inBatches } from './in-batches.js';
import { listDags, openDag } from './open-dag.js';
import { describeRun } from './run-reader.js';
import type { DateRange, RunFilter } from './types.js';

/** Temporal's list lags by a moment, so up to this many runs that it does not account for are asked after. */
const ASKED_AFTER = 48;
const IDS_IN_A_QUERY = 250;

export interface Execution {
  open: boolean;
  memo: RunMemo;
  startedAt: number;
  endedAt?: number;
}

export async function listRuns(ctx: ClientContext, filter: RunFilter): Promise<RunSummary[]> {
  const { dagId, state, limit } = filter;
  if (state !== undefined && !RUN_STATES.includes(state))
    refuse(`"${state}" is not a state. Use ${RUN_STATES.join(', ')}.`);
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0))
    refuse('The limit must be a whole number from 1.');
  const dates = [filter.date, filter.from, filter.to].filter((date) => date !== undefined);
  const needsRuns = dates.some((date) => parseDate(date, 'UTC').kind === 'latest');
  const dags = dagId === undefined ? await listDags(ctx) : [await openDag(ctx, dagId)];
  const chosen = dags
    .filter(({ ledger }) => !needsRuns || runsIn(ledger, ALL_DATES).length > 0)
    .flatMap(({ ledger }) => choose(ledger, filter).map((slot) => ({ ledger, slot })))
    .sort((a, b) => a.slot.from - b.slot.from)
    .slice(-(limit ?? Infinity));

  const byLedger = new Map<Ledger, Entry[]>(chosen.map(({ ledger }) => [ledger, []]));
  for (const { ledger, slot } of chosen) byLedger.get(ledger)?.push(slot);
  const lone = await listLoneRuns(ctx, byLedger);
  const runs = await inBatches([...byLedger], ([ledger, slots]) => summarize(ctx, ledger, slots, lone));
  return runs
    .flat()
    .sort((a, b) => Date.parse(a.logicalDate) - Date.parse(b.logicalDate) || (a.dagId < b.dagId ? -1 : 1));
}

function choose(ledger: Ledger, { date, state, limit = Infinity, ...range }: RunFilter): Entry[] {
  const within = resolveRange(ledger, range, 'existing');
  const entries = (date === undefined ? [ALL_DATES] : datesOf(ledger, date, 'existing'))
    .flatMap((dates) => runsIn(ledger, intersect(dates, within)))
    .filter(({ run }) => state === undefined || stateOf(run) === state);
  const slots: Entry[] = [];
  for (const slot of slotsOf(ledger, limit === Infinity ? withinLimit(ledger, entries) : entries, true)) {
    if (slots.push(slot) === limit) break;
  }
  return slots.reverse();
}

const hasBegun = ({ run }: Entry) => run?.running ?? run?.rerun !== undefined;

/** One day of many DAGs is mostly one run of each, and a listing costs far less than asking after them all. */
async function listLoneRuns(ctx: ClientContext, byLedger: Map<Ledger, Entry[]>): Promise<Map<string, Execution>> {
  const ids = [...byLedger].flatMap(([{ dag }, slots]) => {
    const [only, another] = slots.filter(hasBegun);
    return only && !another ? `'${runId(dag.id, only.from)}'` : [];
  });
  const lone = new Map<string, Execution>();
  while (ids.length > 1) {
    const some = await listExecutions(ctx, `IN (${ids.splice(0, IDS_IN_A_QUERY).join()})`);
    for (const [id, execution] of some) lone.set(id, execution);
  }
  return lone;
}

/** `slots` are in order. */
export async function summarize(
  ctx: ClientContext,
  ledger: Ledger,
  slots: Entry[],
  lone = new Map<string, Execution>(),
): Promise<RunSummary[]> {
  const idOf = (slot: Entry) => runId(ledger.dag.id, slot.from);
  const begun = slots.filter(hasBegun);
  const ids = begun.map(idOf);
  const executions = ids.length > 1 ? await listExecutions(ctx, `BETWEEN '${ids[0]}' AND '${ids.at(-1)}'`) : lone;
  const doubtful = begun.filter((slot) => {
    const execution = executions.get(idOf(slot));
    return execution?.open !== Boolean(slot.run?.running) || execution.memo.rerun < summaryOf(ledger, slot).rerun;
  });
  await inBatches(doubtful.slice(-ASKED_AFTER).map(idOf), async (id) => {
    const execution = await describeRun(ctx.temporal, id);
    if (execution) executions.set(id, execution);
    else executions.delete(id);
  });
  return slots.map((slot) => merge(ledger, slot, executions.get(idOf(slot))));
}

function merge(ledger: Ledger, slot: Entry, execution: Execution | undefined): RunSummary {
  const summary = summaryOf(ledger, slot);
  const pass = ledger.active.find((active) => active.slot.from === slot.from)?.pass;
  if (summary.state === 'queued' || (pass === undefined && slot.run?.rerun === undefined)) return summary;
  if (!execution || execution.startedAt < (ledger.bornAt ?? 0) || execution.memo.pass < (pass ?? 0)) {
    return pass === undefined ? { ...summary, expired: true } : summary;
  }
  const { memo, startedAt, endedAt } = execution;
  return {
    ...summary,
    version: memo.version,
    startedAt: new Date(memo.startedAt ?? startedAt).toISOString(),
    ...(endedAt !== undefined && pass === undefined && { endedAt: new Date(endedAt).toISOString() }),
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
  const unmet = finished(ledger, Date.now(), resolveRange(ledger, range, 'new')).filter(
    ({ run }) => stateOf(run) !== 'success',
  );
  return Array.from(slotsOf(ledger, withinLimit(ledger, unmet)), (slot) => toIso(intervalOf(ledger, slot)));
}
