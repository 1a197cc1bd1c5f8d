// How a pass is started exactly once, however often the keeper asks.
import type { Plan } from '../plan/plan.js';
import { FORMAT } from '../protocol/release.js';
import { isWholeRerun, type RunMemo, type RunStart } from '../protocol/run.js';
import type { Pass } from './commands.js';
import type { Keeper } from './inbox.js';

export interface Batch {
  project: string;
  plan: Plan;
  tracked: string[];
  bornAt: number;
  passes: Pass[];
}

export function batchOf({ ledger, deployment }: Keeper, passes: Pass[]): Batch {
  const { project, tracked, bornAt = 0 } = ledger;
  return { project, plan: deployment.plan, tracked, bornAt, passes };
}

/** From the latest workflow under the run's id: the keeper's answer, or whether the pass needs that one's record. */
export function judgeStart(
  { bornAt }: Batch,
  { run, keep }: Pass,
  latest: { open: boolean; startedAt: number; memo: RunMemo } | undefined,
): 'started' | 'busy' | { needsEarlier: boolean } {
  const ours = latest !== undefined && latest.startedAt >= bornAt;
  if (ours && latest.memo.pass >= run.rerun) return 'started';
  if (latest?.open) return 'busy';
  return { needsEarlier: ours && (keep || run.kind === 'asset') };
}

/** The results that it was to go on from are gone. */
export const hasExpired = ({ keep, orders }: Pass, earlier: object | undefined): boolean =>
  keep && !earlier && !orders.some(isWholeRerun);

export function startOf(batch: Batch, { keep, ...pass }: Pass, earlier?: Pick<RunStart, 'assetEvents'>): RunStart {
  const { project, plan, tracked } = batch;
  return { format: FORMAT, project, plan, tracked, ...pass, assetEvents: pass.assetEvents ?? earlier?.assetEvents };
}
