import type { AssetReport, DagSummary, PoolClaim, PoolReport } from '../../client/types/index.js';
import type { IsoInterval } from '../../protocol/report.js';
import { colors, count, indent, plain, quoted, some, table } from './text.js';
import { stateCell } from './run.js';
import { fromNow, runDate, showDate, showInterval } from './time.js';
import type { Zoned } from '../../timetable/types.js';
import { describeTroubles } from '../../client/troubles.js';

export function formatDags(dags: DagSummary[]): string {
  if (dags.length === 0) return 'No DAGs are deployed. Deploy some with `tempodag deploy` or `tempodag dev`.';
  const mixed = new Set(dags.map((dag) => dag.project)).size > 1;
  return table(
    ['DAG', 'PROJECT', 'SCHEDULE', 'ZONE', 'LAST RUN', 'STATE', 'NEXT RUN', 'ACTIVE', 'QUEUED', 'OWNER', 'TROUBLE'],
    dags.map(({ lastRun, nextRun, ...dag }) => [
      dag.dagId,
      mixed ? dag.project : undefined,
      dag.schedule,
      dag.timezone,
      lastRun && runDate(lastRun),
      lastRun && stateCell(lastRun.state),
      dag.retired || dag.paused
        ? { text: dag.retired ? 'retired' : 'paused', paint: colors.yellow }
        : nextRun && `${showDate(nextRun.logicalDate, dag, nextRun.interval)} (${fromNow(nextRun.eligibleAt)})`,
      dag.activeRuns || undefined,
      dag.queuedRuns || undefined,
      dag.owner,
      { text: describeTroubles(dag).join(', '), paint: colors.red },
    ]),
  );
}

export function formatIntervals(intervals: IsoInterval[], zone: string | Zoned): string {
  return intervals.map((interval) => showInterval(interval, zone)).join('\n');
}

/** Neighbours are shown as one stretch, named by its first and last logical date. */
export function formatGaps(gaps: IsoInterval[], dag: DagSummary): string {
  const { dagId } = dag;
  const stretches: { first: IsoInterval; last: IsoInterval; length: number }[] = [];
  for (const gap of gaps) {
    const open = stretches.at(-1);
    if (open?.last.end === gap.start) Object.assign(open, { last: gap, length: open.length + 1 });
    else stretches.push({ first: gap, last: gap, length: 1 });
  }
  const dateOf = (gap: IsoInterval) => showDate(gap.start, dag, gap);
  const [first, last] = [gaps[0], gaps.at(-1)].map((gap) => gap && quoted(dateOf(gap)));
  if (gaps.length === 0) return `${dagId} has no gaps.`;
  const rows = stretches.map((stretch) => [dateOf(stretch.first), dateOf(stretch.last), stretch.length]);
  return (
    `${table(['FROM', 'TO', 'INTERVALS'], rows)}\n\n${count(gaps.length, 'interval')} with no success. To fill the gaps:\n` +
    `  tempodag backfill ${dagId} --from ${first} --to ${last} --reprocess failed`
  );
}

export function formatPools(pools: PoolReport[]): string {
  if (pools.length === 0) return 'No deployed DAG of this project uses a pool.';
  const row = (role: string) => (claim: PoolClaim) => [
    role,
    claim.runId,
    claim.task,
    claim.priority,
    fromNow(claim.since),
  ];
  return pools
    .map(({ name, slots, rate, nextStart, holders, waiters, waiting }) => {
      const limit = rate ? `; starts at most ${rate}${nextStart ? `, next ${fromNow(nextStart)}` : ''}` : '';
      const title = `${colors.bold(plain(name))}: ${holders.length} of ${count(slots, 'slot')} held, ${waiting} waiting${limit}`;
      const rows = [...holders.map(row('holds')), ...waiters.slice(0, 20).map(row('waits'))];
      return rows.length > 0 ? `${title}\n${indent(table(['', 'RUN', 'TASK', 'PRIORITY', 'SINCE'], rows))}` : title;
    })
    .join('\n');
}

export function formatAssets(assets: AssetReport[]): string {
  if (assets.length === 0) return 'No deployed DAG of this project produces or consumes an asset.';
  return table(
    ['ASSET', 'PRODUCERS', 'CONSUMERS', 'LAST UPDATE'],
    assets.map(({ name, producers, consumers, lastUpdate }) => [
      name,
      some(producers.map(({ dagId, taskId }) => `${dagId}/${taskId}`)),
      some(consumers),
      fromNow(lastUpdate?.at) ?? 'never',
    ]),
  );
}
