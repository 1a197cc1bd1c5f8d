import type {
  ApproveOptions,
  BackfillOptions,
  MarkOptions,
  RerunOptions,
  TempodagClient,
  TriggerOptions,
} from '../client/types.js';
import { TempodagError } from '../base/errors.js';
import { dateOrRange } from './arguments.js';
import type { Globals } from './command.js';
import { formatBackfill } from './format/backfill.js';
import { runArguments, runName } from './format/run.js';
import { count, plain, some, table } from './format/text.js';
import { showDate } from './format/time.js';
import { note, report } from './output.js';
import { waitForBackfill, waitForRuns, warnIfNoWorker } from './waiting.js';
import type { Zoned } from '../timetable/types.js';

const RERUNS_SHOWN = 40;

type Waits = Globals & { wait?: boolean };
type Picks = { from?: string; to?: string; task?: string[] };

export async function trigger(client: TempodagClient, flags: Waits & TriggerOptions, dagId: string): Promise<void> {
  const run = await client.trigger(dagId, { date: flags.date, params: flags.params });
  await warnIfNoWorker(client);
  if (flags.wait) return waitForRuns(client, flags, dagId, run.logicalDate);
  report(flags, run, () => `${runName(run)} is ${run.state}. Follow it with: tempodag status ${runArguments(run)}`);
}

export async function backfill(client: TempodagClient, flags: Waits & BackfillOptions, dagId: string): Promise<void> {
  const { from, to, reprocess, maxActive, reverse, dryRun } = flags;
  const dag = await client.dag(dagId);
  let result = await client.backfill(dagId, { from, to, reprocess, maxActive, reverse, dryRun });
  if (result.outOfBounds) note(result.outOfBounds);
  if (result.state === 'running') await warnIfNoWorker(client);
  if (result.state === 'running' && flags.wait) {
    note(`Waiting for backfill ${result.id}, of ${count(result.total, 'interval')}. It goes on if you press Ctrl-C.`);
    result = await waitForBackfill(client, flags, result);
  }
  const hint = result.state === 'running' ? `\nFollow it with: tempodag backfills ${dagId}` : '';
  report(flags, result, () => formatBackfill(result, dag) + hint);
}

function describePassedOver(dagId: string, runs: { logicalDate: string }[], zone: Zoned): string {
  const dates = runs.map(({ logicalDate }) => showDate(logicalDate, zone));
  return (
    `Passed over ${count(dates.length, 'date')} with no results to keep, marked or cancelled without running: ` +
    `${some(dates)}. Run those whole, without --task, as in: tempodag rerun ${dagId} "${dates[0]}"`
  );
}

export async function rerun(client: TempodagClient, flags: Waits & Picks & RerunOptions, dagId: string, date?: string) {
  const { task: tasks, failed, only, upstream, dryRun } = flags;
  const dates = dateOrRange(date, flags);
  const dag = await client.dag(dagId);
  const result = await client.rerun(dagId, dates, { tasks, failed, only, upstream, dryRun });
  const { runs, passedOver } = result;
  if (result.outOfBounds) note(result.outOfBounds);
  if (passedOver) note(describePassedOver(dagId, passedOver, dag));
  const nothing = `There is nothing to run again.${failed ? ' Without --failed, tasks that have not failed run too.' : ''}`;
  if (!dryRun && runs.length > 0) await warnIfNoWorker(client);
  if (flags.wait && !dryRun) {
    const redone = runs.map((run) => run.logicalDate);
    if (redone.length === 0) note(nothing);
    return waitForRuns(client, flags, dagId, date === undefined ? redone : (redone[0] ?? date));
  }
  report(flags, result, () => {
    if (runs.length === 0) return nothing;
    const rows = runs.slice(0, RERUNS_SHOWN).map((run) => [showDate(run.logicalDate, dag), some(run.tasks, 12)]);
    const more = runs.length > RERUNS_SHOWN ? `\nand ${runs.length - RERUNS_SHOWN} more` : '';
    const title = `${count(runs.length, 'run')} of ${dagId} ${dryRun ? 'would' : 'will'} run again:`;
    return `${title}\n${table(['DATE', 'TASKS'], rows)}${more}`;
  });
}

export async function mark(client: TempodagClient, flags: Globals & Picks & MarkOptions, dagId: string, date?: string) {
  const result = await client.mark(dagId, dateOrRange(date, flags), {
    as: flags.as,
    tasks: flags.task,
    output: flags.output,
  });
  const tasks = flags.task ? `${some(flags.task)} in ` : '';
  report(flags, result, () => plain(`Marked ${tasks}${count(result.count, 'run')} of ${dagId} as ${flags.as}.`));
}

export async function approve(
  client: TempodagClient,
  flags: Globals & ApproveOptions,
  dagId: string,
  date: string,
  task: string,
): Promise<void> {
  await client.approve(dagId, date, task, { reject: flags.reject, attempt: flags.attempt });
  const action = flags.reject ? 'rejected' : 'approved';
  report(flags, { dagId, task, action }, () => plain(`${task} in ${dagId} ${date} is ${action}.`));
}

export async function cancel(
  client: TempodagClient,
  flags: Globals & { backfill?: string },
  dagId: string,
  date?: string,
) {
  const { backfill: backfillId } = flags;
  if (date !== undefined && backfillId === undefined) await client.cancel(dagId, date);
  else if (date === undefined && backfillId !== undefined) await client.cancelBackfill(dagId, backfillId);
  else throw new TempodagError('bad_input', 'Give either a DATE or --backfill ID.');
  const what = date === undefined ? `backfill ${backfillId} of ${dagId}` : `${dagId} ${date}`;
  report(flags, { dagId, backfillId, action: 'cancelled' }, () => plain(`Cancelling ${what}.`));
}
