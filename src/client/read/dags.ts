import { serverNow } from '../../base/clock.js';
import { policyOf } from '../../protocol/policy.js';
import type { RunSummary } from '../../protocol/report.js';
import { describeRule, toIso } from '../../timetable/intervals.js';
import type { ClientContext } from '../../temporal/context.js';
import { listDags, type ListedDag, openDag } from './open-dag.js';
import type { DagDetail, DagFacts, DagSummary } from '../types/index.js';
import {
  ALL_DATES,
  awaitedAssets,
  countAll,
  countTroubles,
  currentWarnings,
  type DagHeader,
  dateEntriesOf,
  type DateEntry,
  describeUndelivered,
  eligibleAt,
  failuresOfDag,
  intervalOf,
  isRetired,
  type Ledger,
  oneDatePerRun,
  queuedEntries,
  runsIn,
  summaryOf,
  upcoming,
} from '../../core/keeper/index.js';
import { leftOutOfGaps } from './out-of-bounds.js';
import { findUnserved } from './unserved.js';

const RECENT_RUNS = 14;

const iso = (time: number | undefined) => (time === undefined ? undefined : new Date(time).toISOString());

export function describeSchedule({ schedule, onAssets }: Pick<DagHeader, 'schedule' | 'onAssets'>): string {
  if (schedule) return describeRule(schedule);
  return onAssets ? `on ${onAssets.assets.join(onAssets.when === 'all' ? ' and ' : ' or ')}` : 'manual';
}

export const dags = async (ctx: ClientContext): Promise<DagSummary[]> => summarizeAll(ctx, await listDags(ctx));

/** Each DAG's facts, with what `more` makes of its ledger. */
export async function factsOfAll<More>(ctx: ClientContext, listed: ListedDag[], more: (ledger: Ledger) => More) {
  const unservedOf = await findUnserved(ctx, listed);
  return listed.map((one) => ({ ...summarizeDag(one, unservedOf(one.ledger)), ...more(one.ledger) }));
}

export const summarizeAll = (ctx: ClientContext, listed: ListedDag[]): Promise<DagSummary[]> =>
  factsOfAll(ctx, listed, (ledger) => ({ recentRuns: recentRuns(ledger) }));

export async function dag(ctx: ClientContext, dagId: string): Promise<DagDetail> {
  const opened = await openDag(ctx, dagId);
  const { plan } = opened;
  return {
    ...summarizeDag(opened, (await findUnserved(ctx, [opened]))(opened.ledger)),
    recentRuns: recentRuns(opened.ledger),
    start: iso(plan.start),
    end: iso(plan.end),
    outOfBounds: leftOutOfGaps(opened.ledger),
    catchup: plan.catchup,
    maxActiveRuns: plan.maxActiveRuns,
    intervalsPerRun: plan.intervalsPerRun ?? 1,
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

export function summarizeDag({ ledger, paused }: ListedDag, unserved: DagSummary['unserved']): DagFacts {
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
    ...countTroubles(ledger, serverNow()),
    unserved,
    lastRun: newest(ledger, 1, 'begun').map((date) => summaryOf(ledger, date))[0],
    nextRun: next && {
      logicalDate: new Date(next.from).toISOString(),
      interval: toIso(intervalOf(ledger, next)),
      eligibleAt: new Date(eligibleAt(ledger, next)).toISOString(),
    },
    waitsFor,
    consumes: onAssets?.assets ?? [],
    awaitedAssets: awaitedAssets(ledger),
    produces: [...new Set(produces.map(({ asset }) => asset))],
    callbackFailures: failuresOfDag(ledger, serverNow()),
    warnings: [...currentWarnings(ledger, serverNow()), ...describeUndelivered(ledger, serverNow())],
  };
}

const recentRuns = (ledger: Ledger): RunSummary[] => recentDates(ledger).map((date) => summaryOf(ledger, date));

export function recentDates(ledger: Ledger): DateEntry[] {
  const begun = newest(ledger, RECENT_RUNS, 'begun');
  const queued = begun.length < RECENT_RUNS ? newest(ledger, RECENT_RUNS - begun.length, 'unbegun') : [];
  return [...begun, ...queued].sort((a, b) => a.from - b.from);
}

function newest(ledger: Ledger, count: number, which: 'begun' | 'unbegun'): DateEntry[] {
  const entries = runsIn(ledger, ALL_DATES).filter(
    ({ run }) => Boolean(run?.running ?? run?.outcome) === (which === 'begun'),
  );
  const runs: DateEntry[] = [];
  for (const dateEntry of dateEntriesOf(ledger, oneDatePerRun(ledger, entries), true))
    if (runs.unshift(dateEntry) === count) break;
  return runs;
}
