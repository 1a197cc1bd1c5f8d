import { upcoming } from '../ledger/catchup.js';
import { shortfall } from '../ledger/coverage.js';
import { ALL_DATES, intervalOf } from '../ledger/entry.js';
import { describeMissing, explainAssets, explainRetired, explainWait } from '../ledger/explain.js';
import { showDate } from '../ledger/refusals.js';
import type { Entry, Ledger } from '../ledger/state.js';
import { summaryOf } from '../ledger/summary.js';
import { runsIn, slotHolding } from '../ledger/timeline.js';
import { taskQueue } from '../protocol/names.js';
import type { Explanation } from '../protocol/report.js';
import { parseDate } from '../timetable/date.js';
import { workerTrouble } from './ask.js';
import type { ClientContext } from './context.js';
import { resolveDate } from './dates.js';
import { Unanswered, unanswered } from './needing-worker.js';
import { openDag, openIfDeployed } from './open-dag.js';
import { explainRun } from './run-detail.js';
import { checkTasks } from './task-names.js';
import type { DateInput } from './types.js';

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
    const next = upcoming(ledger, Date.now());
    if (next) return why(ctx, dagId, new Date(next.from), task);
  }

  const slot = resolveDate(ledger, date, 'existing');
  const { runId, state, marked } = summaryOf(ledger, slot);
  if (state !== 'queued' && !marked && (slot.run?.running ?? slot.run?.rerun !== undefined)) {
    const own = await explainRun(ctx, runId, task).catch(unanswered);
    if (own instanceof Unanswered) return noWorker(own);
    if (own) return nameMissing(ctx, ledger, slot, own);
  }

  if (task !== undefined) checkTasks(plan, [task]);
  if (state !== 'queued' && state !== 'running') {
    const how = marked ? `was marked ${state} by ${marked.by} at ${marked.at}` : `has ended as ${state}`;
    const again = `\`tempodag trigger ${dagId} --date "${showDate(ledger, slot.from)}"\``;
    const retired = explainRetired(ledger);
    const next = retired ? `. ${retired.message}` : `; to run it again, use ${again}.`;
    return { cause: 'ended', message: `The run ${how}${next}` };
  }
  const held = state === 'queued' ? explainWait(ledger, slot, paused, Date.now()) : undefined;
  if (held) return held;
  const trouble = await workerTrouble(ctx, ledger);
  if (trouble) return noWorker(trouble);
  return { cause: 'starting', message: 'Nothing holds it back; it starts in a moment.' };
}

async function nameMissing(
  ctx: ClientContext,
  ledger: Ledger,
  slot: Entry,
  { awaits, ...own }: Explanation & { awaits?: { dag: string; task?: string } },
): Promise<Explanation> {
  if (own.cause === 'past' && own.task !== undefined) {
    const task = own.task.replace(/\[.*$/s, '');
    const previous = describeMissing(ledger, shortfall(ledger, { kind: 'past', logicalDate: slot.from, task }));
    const message = `${task} has dependsOnPast, and has not succeeded at ${previous}; rerun or mark it there.`;
    return previous ? { ...own, message } : own;
  }
  if (!awaits) return own;
  const upstream = await openIfDeployed(ctx, awaits.dag);
  if (!upstream) return { ...own, message: `${own.task} waits for "${awaits.dag}", which is not deployed; deploy it.` };
  const short = shortfall(upstream.ledger, { kind: 'cover', interval: intervalOf(ledger, slot), task: awaits.task });
  const missing = describeMissing(upstream.ledger, short);
  const [gap] = short.missing;
  const first = gap && slotHolding(upstream.ledger, gap.start);
  const next = first ? `why ${awaits.dag} "${showDate(upstream.ledger, first.from)}"` : `runs ${awaits.dag}`;
  const what = awaits.task === undefined ? `"${awaits.dag}"` : `${awaits.task} in "${awaits.dag}"`;
  const message = `${own.task} waits for ${what} to succeed at ${missing}; see \`tempodag ${next}\`.`;
  return missing ? { ...own, message } : own;
}
