import { serverNow } from '../../base/clock.js';
import { readKeeper } from '../../temporal/keeper.js';
import type { DagSchedule } from '../../temporal/schedule.js';
import type { ClientContext } from '../../temporal/context.js';
import type { Deployment } from '../../protocol/deployment.js';
import { isRetired } from '../../core/keeper/index.js';
import { install, tellKeeper } from './install.js';

/** `old` is what `schedule` holds. False if another deploy has replaced it first. */
export async function retire(ctx: ClientContext, old: Deployment, schedule?: DagSchedule): Promise<boolean> {
  if (!old.retired) {
    const held = await install(ctx, { ...old, deployedAt: momentAfter(old), retired: true }, schedule);
    return held === undefined || held.retired === true;
  }
  const keeper = await readKeeper(ctx.temporal, old.plan.id);
  if (!keeper?.open || !isRetired(keeper.state)) await tellKeeper(ctx, old);
  return true;
}

/** The later of two deploys is known by its time, even within one millisecond. */
export const momentAfter = (old: Deployment | undefined): number => Math.max(serverNow(), (old?.deployedAt ?? 0) + 1);
