import { serverNow } from '../../base/clock.js';
import { policyOf } from '../../protocol/policy.js';
import type { RunSummary } from '../../protocol/report.js';
import { describeRule, toIso } from '../../timetable/intervals.js';
import type { ClientContext } from '../../temporal/context.js';
import { listDags, type ListedDag, openDag } from './open-dag.js';
import type { DagDetail, DagSummary } from '../types.js';
import {
  describeUndelivered,
  failuresOfDag,
  upcoming,
  queuedEntries,
  ALL_DATES,
  countAll,
  eligibleAt,
  intervalOf,
  dateEntriesOf,
  type DagHeader,
  isRetired,
  type Ledger,
  summaryOf,
  runsIn,
  currentWarnings,
} from '../../core/keeper/index.js';
import { leftOutOfGaps } from './out-of-bounds.js';

const RECENT_RUNS = 14;

const iso = (time: number | undefined) => (time === undefined ? undefined : new Date(time).toISOString());

export function describeSchedule({ schedule, onAssets }: Pick<DagHeader, 'schedule' | 'onAssets'>): string {
  if (schedule) return describeRule(schedule);
  return onAssets ? `on ${onAssets.assets.join(onAssets.when === 'all' ? ' and ' : ' or ')}` : 'manual';
}

export async function dags(ctx: ClientContext): Promise<DagSummary[]> {
  return (await listDags(ctx)).map(summarizeDag);
}

export async function dag(ctx: ClientContext, dagId: string): Promise<DagDetail> {
  const opened = await openDag(ctx, dagId);
  const { plan } = opened;
  return {
    ...summarizeDag(opened),
    start: iso(plan.start),
    end: iso(plan.end),
    outOfBounds: leftOutOfGaps(opened.ledger),
    catchup: plan.catchup,
    maxActiveRuns: plan.maxActiveRuns,
    params: plan.params,
    tasks: plan.tasks.map((task) => ({
      id: task.id,
      kind: task.kind ?? 'task',
      parents: (task.parents ?? []).flatMap((parent) => plan.tasks[parent]?.id ?? []),
      rule: task.rule ?? 'all_success',
      mapped: task.each !== undefined,
      pool: policyOf(plan, task).pool,
      owner: task.owner,
      description: task.description,
    })),
  };
}

function summarizeDag({ ledger, paused }: ListedDag): DagSummary {
  const { id, version, description, owner, tags, timezone, waitsFor, onAssets, produces } = ledger.dag;
  const retired = isRetired(ledger);
  const next = retired ? undefined : upcoming(ledger, serverNow());
  return {
    dagId: id,
    project: ledger.project,
    version,
    build: ledger.dag.build,
    description,
    owner,
    tags,
    schedule: describeSchedule(ledger.dag),
    timezone,
    offsets: ledger.dag.offsets,
    paused,
    retired,
    activeRuns: ledger.active.length,
    queuedRuns: countAll(ledger, queuedEntries(ledger)),
    lastRun: newest(ledger, 1, true)[0],
    recentRuns: newest(ledger, RECENT_RUNS, false),
    nextRun: next && {
      logicalDate: new Date(next.from).toISOString(),
      interval: toIso(intervalOf(ledger, next)),
      eligibleAt: new Date(eligibleAt(ledger, next)).toISOString(),
    },
    waitsFor,
    consumes: onAssets?.assets ?? [],
    produces: [...new Set(produces.map(({ asset }) => asset))],
    callbackFailures: failuresOfDag(ledger, serverNow()),
    warnings: [...currentWarnings(ledger, serverNow()), ...describeUndelivered(ledger, serverNow())],
  };
}

function newest(ledger: Ledger, count: number, begunOnly: boolean): RunSummary[] {
  const entries = runsIn(ledger, ALL_DATES).filter(({ run }) => !begunOnly || run?.running || run?.outcome);
  const runs: RunSummary[] = [];
  for (const dateEntry of dateEntriesOf(ledger, entries, true))
    if (runs.unshift(summaryOf(ledger, dateEntry)) === count) break;
  return runs;
}
