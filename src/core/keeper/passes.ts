// How a pass is started exactly once, however often the keeper asks.
import { planOfRuns } from '../../protocol/deployment.js';
import type { Plan } from '../../protocol/plan.js';
import { FORMAT } from '../../protocol/release.js';
import { isWholeRerun, type RunMemo, type RunStart } from '../../protocol/run.js';
import type { PassRequest } from './commands.js';
import type { Keeper } from './inbox.js';

export interface Batch {
  project: string;
  plan: Plan;
  tracked: string[];
  bornAt: number;
  passes: PassRequest[];
}

export function batchOf({ ledger, deployment }: Keeper, passes: PassRequest[]): Batch {
  const { project, tracked, bornAt = 0 } = ledger;
  return { project, plan: planOfRuns(deployment), tracked, bornAt, passes };
}

const keepsParams = (plan: Plan, { reason }: PassRequest['run']): boolean =>
  plan.params !== undefined && reason === 'backfill';

/** From the latest workflow under the run's id: the keeper's answer, or whether the pass needs that one's record. */
export function judgeStart(
  { bornAt, plan }: Batch,
  { run, keep, regrouped, paramsFrom }: PassRequest,
  latest: { open: boolean; startedAt: number; memo: RunMemo } | undefined,
): 'started' | 'busy' | { needsEarlier: boolean } {
  const ours = latest !== undefined && latest.startedAt >= bornAt;
  if (ours && latest.memo.pass >= run.rerun) return 'started';
  if (latest?.open) return 'busy';
  if (regrouped ?? paramsFrom) return { needsEarlier: paramsFrom !== undefined };
  // Even a pass that starts from nothing has the run's events, its items' idempotency keys and its approvals' attempts.
  const inherits =
    run.kind === 'asset' ||
    keepsParams(plan, run) ||
    plan.tasks.some(({ each, previous, kind }) => each ?? previous ?? kind === 'approval');
  // Past Temporal's retention, the store has the record.
  return { needsEarlier: (latest ? ours : run.rerun > 0) && (keep || inherits) };
}

/** The results that it was to go on from are gone. */
export const hasExpired = ({ keep, orders, paramsFrom }: PassRequest, earlier: object | undefined): boolean =>
  !earlier && (paramsFrom !== undefined || (keep && !orders.some(isWholeRerun)));

type Inherited = Pick<RunStart, 'assetEvents' | 'positioned' | 'params' | 'outputs'>;

export function startOf(
  { project, plan, tracked }: Batch,
  { keep, regrouped, paramsFrom, ...pass }: PassRequest,
  earlier?: Inherited,
): RunStart {
  const assetEvents = pass.assetEvents ?? earlier?.assetEvents;
  const positioned = keep || regrouped ? undefined : earlier?.positioned;
  const params = pass.params ?? ((paramsFrom ?? keepsParams(plan, pass.run)) ? earlier?.params : undefined);
  return {
    format: FORMAT,
    project,
    plan,
    tracked,
    ...pass,
    params,
    assetEvents,
    positioned,
    outputs: regrouped ? undefined : earlier?.outputs,
  };
}
