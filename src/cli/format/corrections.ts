import type { DagSummary, FlaggedRun, RepairedRun } from '../../client/index.js';
import { FLAG_REASONS } from '../../protocol/flags.js';
import type { RunSummary } from '../../protocol/report.js';
import { describeStale, stateCell } from './run.js';
import { count, some, table } from './text.js';
import { runDate, showDate } from './time.js';

const STALE_SHOWN = 40;

export function formatStale(runs: RunSummary[]): string {
  if (runs.length === 0) return 'No run is stale.';
  const rows = runs
    .slice(-STALE_SHOWN)
    .map((run) => [
      run.dagId,
      runDate(run),
      stateCell(run.state),
      describeStale(run),
      run.flagged ? `flagged: ${FLAG_REASONS[run.flagged]}` : 'repairs itself',
    ]);
  const flagged = new Set(runs.flatMap(({ dagId, flagged = 'upstream' }) => (flagged === 'upstream' ? [] : dagId)));
  return [
    table(['DAG', 'DATE', 'STATE', 'CHANGED', 'NEXT'], rows),
    ...(runs.length > rows.length
      ? [`These are the newest ${rows.length} of ${runs.length}. For all, use --json.`]
      : []),
    ...[...flagged].slice(0, 5).map((dagId) => `To repair the flagged: tempodag rerun ${dagId} --stale`),
  ].join('\n');
}

type Listed<Row> = Iterable<Row> | AsyncIterable<Row> | undefined;

/** One row for each DAG and each thing that would happen in it, with its first and last date. */
async function summarize<Row extends RepairedRun | FlaggedRun>(
  runs: Listed<Row>,
  dags: DagSummary[],
  fate: (run: Row) => string,
) {
  const groups = new Map<string, { first: Row; last: Row; total: number }>();
  for await (const run of runs ?? []) {
    const key = `${run.dagId} ${fate(run)}`;
    const { first = run, total = 0 } = groups.get(key) ?? {};
    groups.set(key, { first, last: run, total: total + 1 });
  }
  const zones = new Map(dags.map((dag) => [dag.dagId, dag]));
  const dateOf = ({ dagId, logicalDate }: Row) => showDate(logicalDate, zones.get(dagId) ?? 'UTC');
  const rows = [...groups.values()].map(({ first, last, total }) => [
    first.dagId,
    total,
    dateOf(first),
    total > 1 ? dateOf(last) : '',
    fate(first),
  ]);
  return { rows, total: [...groups.values()].reduce((sum, { total }) => sum + total, 0) };
}

/** It begins with a blank line, unless it is empty. */
export async function formatDownstream(
  { downstream, flagged }: { downstream?: Listed<RepairedRun>; flagged?: Listed<FlaggedRun> },
  dags: DagSummary[],
): Promise<string> {
  const repaired = await summarize(downstream, dags, ({ tasks }) => some(tasks, 12));
  const left = await summarize(flagged, dags, (run) => FLAG_REASONS[run.flagged]);
  const section = ({ rows, total }: typeof left, fate: string, last: string) =>
    total === 0
      ? ''
      : `\n\n${count(total, 'run')} of other DAGs would ${fate}:\n${table(['DAG', 'RUNS', 'FROM', 'TO', last], rows)}`;
  return section(repaired, 'be repaired', 'TASKS') + section(left, 'stay stale, for a person', 'BECAUSE');
}
