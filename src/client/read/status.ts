// One run: the ledger's word on its state, and its own record of its tasks.
import { setTimeout as sleep } from 'node:timers/promises';
import { serverNow } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import type { RunReport, TaskReport } from '../../protocol/report.js';
import { isAnswered } from '../operate/send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import { resolveRun } from './dates.js';
import { unanswered } from '../../temporal/needing-worker.js';
import { openDag, readLedger } from './open-dag.js';
import { reportRun, reportTask } from './run-detail.js';
import { findKeptRecord, readKeptSummary } from '../../temporal/kept-records.js';
import { describeRun } from '../../temporal/run-reader.js';
import { viewRun } from './runs.js';
import type { DateInput, StatusOptions, WaitOptions } from '../types/index.js';
import {
  type DateEntry,
  failuresOfRun,
  type Ledger,
  locate,
  refuse,
  runIdsOf,
  showDate,
  stateOf,
  summaryOf,
} from '../../core/keeper/index.js';
import { findPass } from '../../temporal/run-source.js';

const POLL_MS = 250;
/** Progress takes a query, which Temporal Cloud bills, so a long wait asks for it less and less often. */
const SLOWEST_PROGRESS_MS = 10_000;

export async function status(ctx: ClientContext, dagId: string, date: DateInput, options: StatusOptions) {
  const { ledger } = await openDag(ctx, dagId);
  return report(ctx, ledger, resolveRun(ledger, date), options);
}

async function report(
  ctx: ClientContext,
  ledger: Ledger,
  dateEntry: DateEntry,
  options: StatusOptions,
): Promise<RunReport> {
  const run = await reportPass(ctx, ledger, dateEntry, options);
  const callbackFailures = [
    ...failuresOfRun(ledger, Date.parse(run.logicalDate), serverNow()),
    ...(run.callbackFailures ?? []),
  ];
  return callbackFailures.length > 0 ? { ...run, callbackFailures } : run;
}

async function reportPass(
  ctx: ClientContext,
  ledger: Ledger,
  dateEntry: DateEntry,
  options: StatusOptions,
): Promise<RunReport> {
  const summary = await viewRun(ctx, ledger, dateEntry);
  const { rerun = summary.rerun } = options;
  if (rerun > summary.rerun) refuse(`${summary.runId} has no rerun ${rerun}. Its latest is ${summary.rerun}.`);
  if (rerun < summary.rerun) {
    const earlier = await reportRun(ctx, await runOfPass(ctx, ledger, dateEntry, rerun), options);
    if (earlier) return earlier;
    throw new TempodagError(
      'not_found',
      `Neither Temporal nor the store still has rerun ${rerun} of ${summary.runId}.`,
    );
  }
  const error = summary.state === 'failed' ? dateEntry.run?.refused : undefined;
  const own = summary.startedAt && (await reportRun(ctx, summary.runId, { detail: options.detail }));
  if (error !== undefined) return { tasks: {}, ...own, ...summary, error };
  if (!own) return { ...summary, tasks: {} };
  // A run knows of its end a moment before its keeper does, but nothing of a mark or of a rerun on its way.
  const known = summary.marked ?? own.rerun < summary.rerun;
  return known ? { ...own, ...summary } : { ...summary, ...own };
}

/** A date that has joined or left a wide run has its earlier passes under other ids. */
async function runOfPass(
  { temporal }: ClientContext,
  ledger: Ledger,
  dateEntry: DateEntry,
  rerun?: number,
): Promise<string> {
  const ids = runIdsOf(ledger, dateEntry);
  for (const id of rerun === undefined || ids.length === 1 ? [] : ids) {
    if ((await findPass(temporal, id, rerun)) ?? (await findKeptRecord(temporal, id, rerun))) return id;
  }
  return ids[0]!;
}

/** The workflow id of a run that has begun and whose record Temporal or the store has. */
export async function begunRun(ctx: ClientContext, dagId: string, date: DateInput, pass?: number): Promise<string> {
  const { ledger } = await openDag(ctx, dagId);
  const dateEntry = resolveRun(ledger, date);
  const id = await runOfPass(ctx, ledger, dateEntry, pass);
  const execution = await describeRun(ctx.temporal, id);
  if (execution && execution.startedAt >= (ledger.bornAt ?? 0)) return id;
  const rerun = id === locate(ledger, dateEntry.from).runId ? (dateEntry.run?.rerun ?? -1) : pass!;
  if (await readKeptSummary(ctx.temporal, { runId: id, rerun, bornAt: ledger.bornAt })) return id;
  const run = `The run of "${dagId}" at ${showDate(ledger, dateEntry.from)}`;
  const state =
    dateEntry.run?.rerun === undefined
      ? 'has not begun'
      : "is past Temporal's retention, and this store has no record of it";
  throw new TempodagError(
    'not_found',
    `${run} ${state}, so it has no tasks to show. Its state is ${stateOf(dateEntry.run)}.`,
  );
}

export async function task(
  ctx: ClientContext,
  dagId: string,
  date: DateInput,
  name: string,
  { rerun }: Pick<StatusOptions, 'rerun'> = {},
): Promise<TaskReport> {
  const id = await begunRun(ctx, dagId, date, rerun);
  const found = await reportTask(ctx, id, name, rerun);
  if (found) return found;
  throw new TempodagError(
    'not_found',
    `Temporal no longer has ${rerun === undefined ? '' : `rerun ${rerun} of `}${id}.`,
  );
}

export async function wait(ctx: ClientContext, dagId: string, date: DateInput, options: WaitOptions<RunReport>) {
  const { onProgress, signal } = options;
  const opened = await openDag(ctx, dagId);
  while (!(await isAnswered(ctx, opened.ledger))) await sleep(POLL_MS, undefined, { signal });
  let named = date;
  const began = performance.now();
  let progressAt = began;
  for (;;) {
    const ledger = await readLedger(ctx, dagId);
    const dateEntry = resolveRun(ledger, named);
    named = new Date(dateEntry.from);
    const { state, runId: id } = summaryOf(ledger, dateEntry);
    // Its callbacks come after its end, and are worth waiting for.
    const over = state !== 'queued' && state !== 'running' && !(await describeRun(ctx.temporal, id))?.open;
    // The ledger may by now show one of those as undelivered.
    if (over) return report(ctx, { ...ledger, alerts: (await readLedger(ctx, dagId)).alerts }, dateEntry, {});
    const now = performance.now();
    if (onProgress && now >= progressAt) {
      progressAt = now + Math.min((now - began) / 20, SLOWEST_PROGRESS_MS);
      await report(ctx, ledger, dateEntry, { detail: 'brief' }).then(onProgress, unanswered);
    }
    await sleep(POLL_MS, undefined, { signal });
  }
}
