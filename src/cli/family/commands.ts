// The commands for several DAGs at once. Each prints a row for each DAG.
import type {
  BackfillOptions,
  BackfillReport,
  DateRange,
  Family,
  MarkOptions,
  MemberResult,
  RerunOptions,
  TempodagClient,
} from '../../client/types/index.js';
import type { RunReport } from '../../protocol/report.js';
import { dateOrRange } from '../arguments.js';
import type { Globals } from '../command.js';
import { EXIT } from '../exit.js';
import { counts } from '../format/backfill.js';
import { formatDownstream } from '../format/corrections.js';
import { stateCell } from '../format/run.js';
import { type Cell, colors, count, table } from '../format/text.js';
import { showDate } from '../format/time.js';
import { note, report } from '../output.js';
import { warnIfNoWorker } from '../waiting.js';

type Waits = Globals & { wait?: boolean };
type Picks = { from?: string; to?: string; task?: string[] };

function reportEach<Result>(
  flags: Globals,
  results: MemberResult<Result>[],
  head: string[],
  cellsOf: (result: Result, dagId: string) => Cell[],
  footer = '',
): void {
  const rows = results.map(({ dagId, result, passedOver, error }): Cell[] => {
    if (result !== undefined) return [dagId, ...cellsOf(result, dagId), undefined];
    const remark = error === undefined ? `Passed over. ${passedOver}` : { text: error, paint: colors.red };
    return [dagId, ...head.map(() => undefined), remark];
  });
  if (results.some(({ error }) => error !== undefined)) process.exitCode = EXIT.failed;
  report(flags, results, () => table(['DAG', ...head, 'NOTE'], rows) + footer);
}

/** Shows dates in each DAG's own zone. */
async function dateShower(family: Family, { json }: Globals) {
  const zones = new Map((json ? [] : await family.dags()).map((dag) => [dag.dagId, dag]));
  return (dagId: string, date?: string) => date && showDate(date, zones.get(dagId) ?? 'UTC');
}

async function warnOfWorkers(family: Family, client: TempodagClient, started: { dagId: string }[]) {
  const ids = new Set(started.map(({ dagId }) => dagId));
  if (ids.size === 0) return;
  const dags = (await family.dags()).filter(({ dagId }) => ids.has(dagId));
  await warnIfNoWorker(client, dags);
}

/** Waits for one DAG after another, while they all go on. */
async function awaitEach<Result, Ended>(
  results: MemberResult<Result>[],
  end: (result: Result, dagId: string) => Promise<Ended>,
) {
  const ended: MemberResult<Ended>[] = [];
  note(`Waiting for ${count(results.filter(({ result }) => result).length, 'DAG')}. They go on if you press Ctrl-C.`);
  for (const member of results) {
    const { dagId, result } = member;
    ended.push(result === undefined ? (member as MemberResult<Ended>) : { dagId, result: await end(result, dagId) });
  }
  return ended;
}

/** Several DAGs of a family often repair the same run. */
async function downstreamOf(
  client: TempodagClient,
  results: MemberResult<Pick<BackfillReport, 'downstream' | 'flagged'>>[],
) {
  const once = <Run extends { dagId: string; logicalDate: string }>(runs: Run[]) =>
    [...new Map(runs.map((run) => [`${run.dagId}/${run.logicalDate}`, run]))]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, run]) => run);
  const downstream = once(results.flatMap(({ result }) => result?.downstream ?? []));
  const flagged = once(results.flatMap(({ result }) => result?.flagged ?? []));
  return formatDownstream({ downstream, flagged }, await client.dags());
}

export async function gapsOfMany(
  family: Family,
  _: TempodagClient,
  flags: Globals & Partial<DateRange>,
): Promise<void> {
  const [results, show] = await Promise.all([
    family.gaps({ from: flags.from, to: flags.to }),
    dateShower(family, flags),
  ]);
  reportEach(flags, results, ['GAPS', 'FIRST', 'LAST'], (gaps, dagId) => [
    gaps.length,
    show(dagId, gaps[0]?.start),
    show(dagId, gaps.at(-1)?.start),
  ]);
}

export async function backfillMany(
  family: Family,
  client: TempodagClient,
  flags: Waits & BackfillOptions,
): Promise<void> {
  let results = await family.backfill(flags);
  const going = () => results.filter(({ result }) => result?.state === 'running');
  const isGoing = () => going().length > 0;
  await warnOfWorkers(family, client, going());
  if (isGoing() && flags.wait) {
    results = await awaitEach(results, async (one) =>
      one.state === 'running' ? client.waitForBackfill(one.dagId, one.id) : one,
    );
    if (results.some(({ result }) => result && result.state !== 'success')) process.exitCode = EXIT.failed;
  }
  const show = await dateShower(family, flags);
  const footer = flags.dryRun && !flags.json ? await downstreamOf(client, results) : '';
  const cellsOf = (one: BackfillReport): Cell[] => [
    one.id || undefined,
    ...[one.from, one.to].map((date) => show(one.dagId, date)),
    one.total,
    one.kept || undefined,
    ...(flags.dryRun ? [] : [stateCell(one.state), counts(one)]),
  ];
  const head = [
    'ID',
    'FROM',
    'TO',
    flags.dryRun ? 'WOULD RUN' : 'INTERVALS',
    'LEFT ALONE',
    ...(flags.dryRun ? [] : ['STATE', 'RUNS']),
  ];
  reportEach(flags, results, head, cellsOf, isGoing() ? '\nFollow them with: tempodag backfills' : footer);
}

export async function rerunMany(
  family: Family,
  client: TempodagClient,
  flags: Waits & Picks & RerunOptions,
  date?: string,
) {
  const { task: tasks, from, to, stale, dryRun } = flags;
  const dates = stale && (date ?? from ?? to) === undefined ? undefined : dateOrRange(date, flags);
  const results = await family.rerun(dates, { ...flags, tasks });
  const started = dryRun ? [] : results.filter(({ result }) => result?.runs.length);
  await warnOfWorkers(family, client, started);
  if (flags.wait && !dryRun) {
    const ended = await awaitEach(results, async ({ runs }, dagId) => {
      const reports: RunReport[] = [];
      for (const { logicalDate } of runs) reports.push(await client.wait(dagId, logicalDate));
      return reports;
    });
    const unsuccessful = (runs: RunReport[] = []) => runs.filter(({ state }) => state !== 'success').length;
    if (ended.some(({ result }) => unsuccessful(result) > 0)) process.exitCode = EXIT.failed;
    return reportEach(flags, ended, ['RAN AGAIN', 'DID NOT SUCCEED'], (runs) => [
      runs.length,
      unsuccessful(runs) || undefined,
    ]);
  }
  const show = await dateShower(family, flags);
  reportEach(
    flags,
    results,
    [dryRun ? 'WOULD RUN AGAIN' : 'WILL RUN AGAIN', 'FIRST', 'LAST', 'ID'],
    ({ runs, id }, dagId) => [
      runs.length,
      show(dagId, runs[0]?.logicalDate),
      show(dagId, runs.at(-1)?.logicalDate),
      id,
    ],
    dryRun && !flags.json ? await downstreamOf(client, results) : '',
  );
}

export async function markMany(family: Family, _: TempodagClient, flags: Globals & Picks & MarkOptions, date?: string) {
  const results = await family.mark(dateOrRange(date, flags), { ...flags, tasks: flags.task });
  reportEach(flags, results, [`RUNS MARKED ${flags.as.toUpperCase()}`], (result) => [result.count]);
}

export async function pauseMany(family: Family, _: TempodagClient, flags: Globals): Promise<void> {
  reportEach(flags, await family.pause(), ['NOW'], ({ action }) => [action]);
}

export async function resumeMany(family: Family, _: TempodagClient, flags: Globals): Promise<void> {
  reportEach(flags, await family.resume(), ['NOW'], ({ action }) => [action]);
}
