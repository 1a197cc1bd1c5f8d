// Keepers with no Schedule, which a deploy or a delete leaves if it is cut short.
import { keeperId, taskQueue, WORKFLOW_TYPES } from '../../protocol/names.js';
import { RUN_SIGNALS } from '../../protocol/run.js';
import type { ClientContext } from '../../temporal/context.js';
import { readKeeper } from '../../temporal/keeper.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { readSchedule } from '../../temporal/schedule.js';
import { ifFound } from '../../temporal/service.js';

/** Those of the project, but for the DAGs in `deployed`. If a deploy is creating one just now, it revives it. */
export async function endStrayKeepers(ctx: ClientContext, deployed: Set<string>): Promise<void> {
  const { temporal, project } = ctx;
  const query =
    `WorkflowType = "${WORKFLOW_TYPES.keeper}" AND ExecutionStatus = "Running" ` +
    `AND TaskQueue = ${JSON.stringify(taskQueue(project))}`;
  const ids: string[] = [];
  for await (const { workflowId } of temporal.workflow.list({ query })) {
    ids.push(workflowId.slice(0, -keeperId('').length));
  }
  await mapCalls(ids, async (dagId) => {
    if (!deployed.has(dagId) && !(await readSchedule(temporal, dagId))?.deployment) await endKeeper(ctx, dagId);
  });
}

export async function endKeeper({ temporal }: ClientContext, dagId: string): Promise<void> {
  await ifFound(temporal.workflow.getHandle(keeperId(dagId)).terminate('The DAG is not deployed'));
  await mapCalls((await readKeeper(temporal, dagId))?.state.watches ?? [], ({ runId, token }) =>
    ifFound(temporal.workflow.getHandle(runId).signal(RUN_SIGNALS.upstreamDeleted, token)),
  );
}
