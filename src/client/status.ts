// One run: the ledger's word on its state, and its own record of its tasks.
import { setTimeout as sleep } from 'node:timers/promises';
import { TempodagError } from '../errors.js';
import { failuresOfRun } from '../ledger/alerts.js';
import { refuse, showDate } from '../ledger/refusals.js';
import type { Entry, Ledger } from '../ledger/state.js';
import { stateOf, summaryOf } from '../ledger/summary.js';
import { runId } from '../protocol/names.js';
import type { RunReport, RunSummary, TaskReport } from '../protocol/report.js';
import { isAnswered } from './ask.js';
import type { ClientContext } from './context.js';
import { resolveRun } from './dates.js';
import { unanswered } from './needing-worker.js';
import { openDag, readLedger } from './open-dag.js';
import { reportRun, reportTask } from './run-detail.js';
import { describeRun } from './run-reader.js';
import { summarize } from './runs.js';
import type { DateInput, StatusOptions, WaitOptions } from './types.js';

const POLL_MS = 250;

export async function status(ctx: ClientContext, dagId: string, date: DateInput, options: StatusOptions) {
  const { ledger } = await openDag(ctx, dagId);
  return report(ctx, ledger, resolveRun(ledger, date), options);
}

async function report(ctx: ClientContext, ledger: Ledger, slot: Entry, options: StatusOptions): Promise<RunReport> {
  const run = await reportPass(ctx, ledger, slot, options);
  const callbackFailures = [...failuresOfRun(ledger, slot.from, Date.now()), ...(run.callbackFailures ?? [])];
  return callbackFailures.length > 0 ? { ...run, callbackFailures } : run;
}

async function reportPass(ctx: ClientContext, ledger: Ledger, slot: Entry, options: StatusOptions): Promise<RunReport> {
  const [summary] = (await summarize(ctx, ledger, [slot])) as [RunSummary];
  const { rerun = summary.rerun } = options;
  if (rerun > summary.rerun) refuse(`${summary.runId} has no rerun ${rerun}. Its latest is ${summary.rerun}.`);
  if (rerun < summary.rerun) {
    const earlier = await reportRun(ctx, summary.runId, options);
    if (earlier) return earlier;
    throw new TempodagError('not_found', `Temporal no longer has rerun ${rerun} of ${summary.runId}.`);
  }
  const own = summary.startedAt && (await reportRun(ctx, summary.runId, { detail: options.detail }));
  if (!own) return { ...summary, tasks: {} };
  // A run knows of its end a moment before its keeper does, but nothing of a mark or of a rerun on its way.
  const known = summary.marked ?? own.rerun < summary.rerun;
  return known ? { ...own, ...summary } : { ...summary, ...own };
}

/** The workflow id of a run that has begun and that Temporal still has. */
export async function begunRun(ctx: ClientContext, dagId: string, date: DateInput): Promise<string> {
  const { ledger } = await openDag(ctx, dagId);
  const slot = resolveRun(ledger, date);
  const id = runId(dagId, slot.from);
  const execution = await describeRun(ctx.temporal, id);
  if (execution && execution.startedAt >= (ledger.bornAt ?? 0)) return id;
  const run = `The run of "${dagId}" at ${showDate(ledger, slot.from)}`;
  const state = slot.run?.rerun === undefined ? 'has not begun' : "is past Temporal's retention";
  throw new TempodagError(
    'not_found',
    `${run} ${state}, so it has no tasks to show. Its state is ${stateOf(slot.run)}.`,
  );
}

export async function task(ctx: ClientContext, dagId: string, date: DateInput, name: string): Promise<TaskReport> {
  const id = await begunRun(ctx, dagId, date);
  const found = await reportTask(ctx, id, name);
  if (found) return found;
  throw new TempodagError('not_found', `Temporal no longer has ${id}.`);
}

export async function wait(ctx: ClientContext, dagId: string, date: DateInput, options: WaitOptions<RunReport>) {
  const { onProgress, signal } = options;
  const opened = await openDag(ctx, dagId);
  while (!(await isAnswered(ctx, opened.ledger))) await sleep(POLL_MS, undefined, { signal });
  let named = date;
  for (;;) {
    const ledger = await readLedger(ctx, dagId);
    const slot = resolveRun(ledger, named);
    named = new Date(slot.from);
    const { state, runId: id } = summaryOf(ledger, slot);
    // Its callbacks come after its end, and are worth waiting for.
    const over = state !== 'queued' && state !== 'running' && !(await describeRun(ctx.temporal, id))?.open;
    // The ledger may by now show one of those as undelivered.
    if (over) return report(ctx, { ...ledger, alerts: (await readLedger(ctx, dagId)).alerts }, slot, {});
    if (onProgress) await report(ctx, ledger, slot, { detail: 'brief' }).then(onProgress, unanswered);
    await sleep(POLL_MS, undefined, { signal });
  }
}
