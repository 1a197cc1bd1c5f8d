import { serverNow } from '../../base/clock.js';
import { taskQueue } from '../../protocol/names.js';
import type { Explanation } from '../../protocol/report.js';
import { parseDate } from '../../timetable/date.js';
import { workerTrouble } from '../operate/send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import { resolveDate } from './dates.js';
import { Unanswered, unanswered } from '../../temporal/needing-worker.js';
import { openDag, openIfDeployed } from './open-dag.js';
import { explainRun } from './run-detail.js';
import { viewRun } from './runs.js';
import { checkTasks } from './task-names.js';
import type { DateInput } from '../types.js';
import {
  upcoming,
  shortfall,
  ALL_DATES,
  intervalOf,
  describeMissing,
  explainAssets,
  explainRetired,
  explainWait,
  showDate,
  type DateEntry,
  type Ledger,
  runsIn,
  dateEntryHolding,
} from '../../core/keeper/index.js';

export async function why(ctx: ClientContext, dagId: string, date: DateInput, task?: string): Promise<Explanation> {
  const { ledger, plan, paused } = await openDag(ctx, dagId);
  const queue = taskQueue(ledger.project);
  const noWorker = ({ reason, message }: Unanswered): Explanation => ({
    cause: 'no_worker',
    message:
      reason === 'absent' ? `No worker is polling the queue ${queue}; start one with \`tempodag worker\`.` : message,
  });
  if (runsIn(ledger, ALL_DATES).length === 0 && parseDate(date, plan.timezone).kind === 'latest') {
    const awaited = explainRetired(ledger) ?? explainAssets(ledger, paused);
    if (awaited) return awaited;
    const next = upcoming(ledger, serverNow());
    if (next) return why(ctx, dagId, new Date(next.from), task);
  }

  const dateEntry = resolveDate(ledger, date, 'existing');
  const { runId, state, marked, startedAt } = await viewRun(ctx, ledger, dateEntry);
  const refused = state === 'failed' ? dateEntry.run?.refused : undefined;
  if (startedAt && !marked && refused === undefined) {
    const own = await explainRun(ctx, runId, task).catch(unanswered);
    if (own instanceof Unanswered) return noWorker(own);
    if (own) return nameMissing(ctx, ledger, dateEntry, own);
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
  if (trouble) return noWorker(trouble);
  return { cause: 'starting', message: 'Nothing holds it back; it starts in a moment.' };
}

async function nameMissing(
  ctx: ClientContext,
  ledger: Ledger,
  dateEntry: DateEntry,
  { awaits, ...own }: Explanation & { awaits?: { dag: string; task?: string } },
): Promise<Explanation> {
  if (own.cause === 'past' && own.task !== undefined) {
    const task = own.task.replace(/\[.*$/s, '');
    const previous = describeMissing(ledger, shortfall(ledger, { kind: 'past', logicalDate: dateEntry.from, task }));
    const message = `${task} has dependsOnPast, and has not succeeded at ${previous}; rerun or mark it there.`;
    return previous ? { ...own, message } : own;
  }
  if (!awaits) return own;
  const upstream = await openIfDeployed(ctx, awaits.dag);
  if (!upstream) return { ...own, message: `${own.task} waits for "${awaits.dag}", which is not deployed; deploy it.` };
  const short = shortfall(upstream.ledger, {
    kind: 'cover',
    interval: intervalOf(ledger, dateEntry),
    task: awaits.task,
  });
  const missing = describeMissing(upstream.ledger, short);
  const [gap] = short.missing;
  const first = gap && dateEntryHolding(upstream.ledger, gap.start);
  const next = first ? `why ${awaits.dag} "${showDate(upstream.ledger, first.from)}"` : `runs ${awaits.dag}`;
  const what = awaits.task === undefined ? `"${awaits.dag}"` : `${awaits.task} in "${awaits.dag}"`;
  const message = `${own.task} waits for ${what} to succeed at ${missing}; see \`tempodag ${next}\`.`;
  return missing ? { ...own, message } : own;
}
