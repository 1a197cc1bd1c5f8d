// Changes what is deployed for one DAG. The write to its Schedule is the change, and the keeper follows that.
import { TempodagError } from '../../base/errors.js';
import { isMarked } from '../../core/keeper/index.js';
import type { Deployment } from '../../protocol/deployment.js';
import type { ClientContext } from '../../temporal/context.js';
import { requestSignal, signalKeeper } from '../../temporal/keeper.js';
import { createSchedule, type DagSchedule, readSchedule, updateSchedule } from '../../temporal/schedule.js';

/** A pause or resume also makes Temporal refuse a write that was prepared before it. */
const WRITES = 5;

/**
 * Replaces `seen`, unless another deploy has replaced it first. Gives what the Schedule then holds, which is nothing
 * if the DAG was deleted meanwhile.
 */
export async function install(
  ctx: ClientContext,
  deployment: Deployment,
  seen: DagSchedule | undefined,
  startsPaused = false,
): Promise<Deployment | undefined> {
  const { temporal } = ctx;
  const dagId = deployment.plan.id;
  const old = seen?.deployment;
  // Should this process end after the write, the keeper finds the deployment by itself. A new one is already looking.
  if (old && old !== deployment) {
    await signalKeeper(temporal, dagId, requestSignal({ type: 'nudge', expect: deployment.deployedAt }));
  }
  const held = await write(ctx, deployment, seen, startsPaused);
  if (held) await tellKeeper(ctx, held);
  // A retired DAG's Schedule was paused.
  if (old?.retired) await signalKeeper(temporal, dagId, requestSignal({ type: 'nudge' }));
  return held;
}

export async function tellKeeper({ temporal }: ClientContext, deployment: Deployment): Promise<void> {
  await signalKeeper(temporal, deployment.plan.id, requestSignal({ type: 'deploy', deployment }));
}

async function write(
  { temporal }: ClientContext,
  deployment: Deployment,
  seen: DagSchedule | undefined,
  startsPaused: boolean,
) {
  const dagId = deployment.plan.id;
  if (!seen?.deployment) {
    return (await createSchedule(temporal, deployment, startsPaused))
      ? deployment
      : (await readSchedule(temporal, dagId))?.deployment;
  }
  const old = { deployedAt: seen.deployment.deployedAt, version: seen.deployment.plan.version };
  for (let writes = 0, schedule = seen; writes < WRITES; writes++) {
    await updateSchedule(temporal, deployment, schedule);
    const after = await readSchedule(temporal, dagId);
    const held = after?.deployment;
    if (!held || !isMarked(held, old) || (isMarked(deployment, old) && !after.outdated)) return held;
    schedule = after;
  }
  throw new TempodagError(
    'unreachable',
    `The Schedule of "${dagId}" keeps changing, so it was not written. Try again.`,
  );
}
