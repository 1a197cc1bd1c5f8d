import { serverNow } from '../../base/clock.js';
import { taskQueue } from '../../protocol/names.js';
import type { Explanation, RunSummary } from '../../protocol/report.js';
import { parseDate } from '../../timetable/date.js';
import { workerTrouble } from '../operate/send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import { resolveDate } from './dates.js';
import { Unanswered, unanswered } from '../../temporal/needing-worker.js';
import { openDag, type OpenDag } from './open-dag.js';
import { explainRun } from './run-detail.js';
import { viewRun } from './runs.js';
import { checkTasks } from './task-names.js';
import type { DateInput } from '../types/index.js';
import {
  ALL_DATES,
  type DateEntry,
  explainAssets,
  explainRetired,
  explainStale,
  explainWait,
  type Ledger,
  runsIn,
  showDate,
  upcoming,
} from '../../core/keeper/index.js';
import { nameAwaited } from './why-waiting.js';

export async function why(ctx: ClientContext, dagId: string, date: DateInput, task?: string): Promise<Explanation> {
  const { ledger, plan, paused } = await openDag(ctx, dagId);
  if (runsIn(ledger, ALL_DATES).length === 0 && parseDate(date, plan.timezone).kind === 'latest') {
    const awaited = explainRetired(ledger) ?? explainAssets(ledger, paused);
    if (awaited) return awaited;
    const next = upcoming(ledger, serverNow());
    if (next) return why(ctx, dagId, new Date(next.from), task);
  }

  const dateEntry = resolveDate(ledger, date, 'existing');
  const run = await viewRun(ctx, ledger, dateEntry);
  const { state } = run;
  const stale = task === undefined && state !== 'queued' ? explainStale(ledger, dateEntry) : undefined;
  if (stale && state === 'success') return stale;
  const own = await whyRun(ctx, { ledger, plan, paused }, dateEntry, run, task);
  return stale ? { ...own, message: `${own.message} ${stale.message}` } : own;
}

function noWorker({ project }: Ledger, { reason, message }: Unanswered): Explanation {
  const absent = `No worker is polling the queue ${taskQueue(project)}; start one with \`tempodag worker\`.`;
  return { cause: 'no_worker', message: reason === 'absent' ? absent : message };
}

async function whyRun(
  ctx: ClientContext,
  { ledger, plan, paused }: OpenDag,
  dateEntry: DateEntry,
  { runId, state, marked, startedAt }: RunSummary,
  task: string | undefined,
): Promise<Explanation> {
  const dagId = plan.id;
  const refused = state === 'failed' ? dateEntry.run?.refused : undefined;
  if (startedAt && !marked && refused === undefined) {
    const own = await explainRun(ctx, runId, task).catch(unanswered);
    if (own instanceof Unanswered) return noWorker(ledger, own);
    if (own) return nameAwaited(ctx, ledger, dateEntry, own);
  }

  if (task !== undefined) checkTasks(plan, [task]);
  if (state !== 'queued' && state !== 'running') {
    const how = marked
      ? `was marked ${state} by ${marked.by} at ${marked.at}`
      : `has ended as ${state}${refused ? ` (${refused})` : ''}`;
    const again = `\`tempodag trigger ${dagId} --date "${showDate(ledger, dateEntry.from)}"\``;
    const retired = explainRetired(ledger);
    const next = retired ? `. ${retired.message}` : `; to run it again, use ${again}.`;
    return { cause: 'ended', message: `The run ${how}${next}` };
  }
  const held = state === 'queued' ? explainWait(ledger, dateEntry, paused, serverNow()) : undefined;
  if (held) return held;
  const trouble = await workerTrouble(ctx, ledger);
  if (trouble) return noWorker(ledger, trouble);
  return { cause: 'starting', message: 'Nothing holds it back; it starts in a moment.' };
}
