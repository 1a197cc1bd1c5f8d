import { readKeeper, requestSignal, signalKeeper } from '../../temporal/keeper.js';
import { writeSchedule } from '../../temporal/schedule.js';
import type { ClientContext } from '../../temporal/context.js';
import type { Deployment } from '../../protocol/deployment.js';
import { isRetired } from '../../core/keeper/index.js';

/** It can be repeated if it is cut short. The Schedule goes first, since a revived keeper follows it. */
export async function retire({ temporal }: ClientContext, old: Deployment): Promise<void> {
  const dagId = old.plan.id;
  const deployment: Deployment = old.retired ? old : { ...old, deployedAt: momentAfter(old), retired: true };
  if (!old.retired) await writeSchedule(temporal, deployment, old);
  const keeper = await readKeeper(temporal, dagId);
  if (old.retired && keeper?.open && isRetired(keeper.state)) return;
  await signalKeeper(temporal, dagId, requestSignal({ type: 'deploy', deployment }));
}

/** The later of two deploys is known by its time, and the clocks of two clients can differ. */
export const momentAfter = (old: Deployment | undefined): number => Math.max(Date.now(), (old?.deployedAt ?? 0) + 1);
