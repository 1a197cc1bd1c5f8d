import type {
  ApproveOptions,
  BackfillOptions,
  MarkOptions,
  RerunOptions,
  TempodagClient,
  TriggerOptions,
} from '../client/types/index.js';
import { TempodagError } from '../base/errors.js';
import { dateOrRange } from './arguments.js';
import type { Globals } from './command.js';
import { formatBackfill } from './format/backfill.js';
import { runArguments, runName } from './format/run.js';
import { count, plain, some, table } from './format/text.js';
import { showDate } from './format/time.js';
import { note, print, printJson, report } from './output.js';
import { waitForBackfill, waitForRuns, warnIfNoWorker } from './waiting.js';
import type { Zoned } from '../timetable/types.js';
import { formatDownstream } from './format/corrections.js';

const RERUNS_SHOWN = 40;
const DATES_NAMED = 8;

type Waits = Globals & { wait?: boolean };
type Picks = { from?: string; to?: string; task?: string[] };

export async function trigger(client: TempodagClient, flags: Waits & TriggerOptions, dagId: string): Promise<void> {
  const run = await client.trigger(dagId, { id: flags.id, date: flags.date, params: flags.params });
  await warnIfNoWorker(client, [await client.dag(dagId)]);
  if (flags.wait) return waitForRuns(client, flags, dagId, run.logicalDate);
  report(flags, run, () => `${runName(run)} is ${run.state}. Follow it with: tempodag status ${runArguments(run)}`);
}

export async function backfill(client: TempodagClient, flags: Waits & BackfillOptions, dagId: string): Promise<void> {
  const { from, to, reprocess, maxActive, intervalsPerRun, reverse, params, dryRun } = flags;
  const dag = await client.dag(dagId);
  let result = await client.backfill(dagId, {
    from,
    to,
    reprocess,
    maxActive,
    intervalsPerRun,
    reverse,
    params,
    dryRun,
  });
  if (result.outOfBounds) note(result.outOfBounds);
  if (result.state === 'running') await warnIfNoWorker(client, [dag]);
  if (result.state === 'running' && flags.wait) {
    note(`Waiting for backfill ${result.id}, of ${count(result.total, 'interval')}. It goes on if you press Ctrl-C.`);
    result = await waitForBackfill(client, flags, result);
  }
  const hint = result.state === 'running' ? `\nFollow it with: tempodag backfills ${dagId}` : '';
  const others = dryRun && !flags.json ? await formatDownstream(result, await client.dags()) : '';
  report(flags, result, () => formatBackfill(result, dag) + others + hint);
}

/** The first few of a list that may be too long to hold, and its length. */
async function headOf<Item>(items: Iterable<Item> | AsyncIterable<Item>): Promise<{ first: Item[]; total: number }> {
  const head = { first: [] as Item[], total: 0 };
  for await (const item of items) if (head.total++ < RERUNS_SHOWN) head.first.push(item);
  return head;
}

async function describePassedOver(dagId: string, runs: Iterable<{ logicalDate: string }>, zone: Zoned) {
  const { first, total } = await headOf(runs);
  const dates = first.slice(0, DATES_NAMED).map(({ logicalDate }) => showDate(logicalDate, zone));
  const more = total > dates.length ? ` and ${total - dates.length} more` : '';
  return (
    `Passed over ${count(total, 'date')} with no results to keep, marked or cancelled without running: ` +
    `${dates.join(', ')}${more}. Run those whole, without --task, as in: tempodag rerun ${dagId} "${dates[0]}"`
  );
}

const ONLY_MOVES = 'none: it only moves to the latest deploy';

export async function rerun(client: TempodagClient, flags: Waits & Picks & RerunOptions, dagId: string, date?: string) {
  const { task: tasks, failed, stale, only, upstream, maxActive, dryRun } = flags;
  const dates = stale && (date ?? flags.from ?? flags.to) === undefined ? undefined : dateOrRange(date, flags);
  const dag = await client.dag(dagId);
  const result = await client[dryRun ? 'previewRerun' : 'rerun'](dagId, dates, {
    tasks,
    failed,
    stale,
    only,
    upstream,
    maxActive,
  });
  if (result.staleUpstream) note(result.staleUpstream);
  if (result.outOfBounds) note(result.outOfBounds);
  if (result.passedOver) note(await describePassedOver(dagId, result.passedOver, dag));
  const nothing = `There is nothing to run again.${failed ? ' Without --failed, tasks that have not failed run too.' : ''}`;
  if (Array.isArray(result.runs)) {
    if (result.runs.length > 0) await warnIfNoWorker(client, [dag]);
    if (flags.wait) {
      const redone = result.runs.map((run) => run.logicalDate);
      if (redone.length === 0) note(nothing);
      return waitForRuns(client, flags, dagId, date === undefined ? redone : (redone[0] ?? date));
    }
  }
  if (flags.json) return printJson(result);
  const { first, total } = await headOf(result.runs);
  if (total === 0) return print(nothing);
  const rows = first.map((run) => [
    showDate(run.logicalDate, dag),
    run.intervals && `all ${run.intervals} of a wide run`,
    some(run.tasks, 12) || ONLY_MOVES,
  ]);
  const more = total > first.length ? `\nand ${total - first.length} more` : '';
  const title = `${count(total, 'run')} of ${dagId} ${dryRun ? 'would' : 'will'} run again:`;
  const others = dryRun ? await formatDownstream(result, await client.dags()) : '';
  const follow = result.id ? `\nIt is ${result.id}. Follow it with: tempodag backfills ${dagId}` : '';
  print(`${title}\n${table(['DATE', 'INTERVALS', 'TASKS'], rows)}${more}${others}${follow}`);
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
  const zone = await client.dag(dagId);
  const { logicalDate } = await client.approve(dagId, date, task, { reject: flags.reject, attempt: flags.attempt });
  const action = flags.reject ? 'rejected' : 'approved';
  report(flags, { dagId, logicalDate, task, action }, () =>
    plain(`${task} in ${dagId} ${showDate(logicalDate, zone)} is ${action}.`),
  );
}

export async function cancel(
  client: TempodagClient,
  flags: Globals & { backfill?: string },
  dagId: string,
  date?: string,
) {
  const { backfill: backfillId } = flags;
  const action = 'cancelled';
  if (date !== undefined && backfillId === undefined) {
    const zone = await client.dag(dagId);
    const { logicalDate } = await client.cancel(dagId, date);
    report(flags, { dagId, logicalDate, action }, () => `Cancelling ${dagId} ${showDate(logicalDate, zone)}.`);
  } else if (date === undefined && backfillId !== undefined) {
    await client.cancelBackfill(dagId, backfillId);
    report(flags, { dagId, backfillId, action }, () => plain(`Cancelling backfill ${backfillId} of ${dagId}.`));
  } else throw new TempodagError('bad_input', 'Give either a DATE or --backfill ID.');
}
