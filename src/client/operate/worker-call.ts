// Schemas are user code, so a worker judges what a person gives.
import { WorkflowFailedError } from '@temporalio/client';
import { rootCause } from '@temporalio/common';
import { TempodagError } from '../../base/errors.js';
import { taskQueue, WORKFLOW_TYPES } from '../../protocol/names.js';
import { toInput } from '../../protocol/release.js';
import { workerTrouble } from './send-request.js';
import type { ClientContext } from '../../temporal/context.js';
import type { CallStart } from '../../protocol/call.js';
import type { Ledger } from '../../core/keeper/index.js';

/** `failure` begins the error if no worker gives an answer. */
export async function callWorker(
  ctx: ClientContext,
  ledger: Ledger,
  workflowId: string,
  request: CallStart['request'],
  failure: string,
): Promise<unknown> {
  const { project } = ledger;
  const unanswered = (why: string) => new TempodagError('no_worker', `${failure} ${why}`);
  const trouble = await workerTrouble(ctx, ledger);
  if (trouble) throw unanswered(trouble.message);
  return ctx.temporal.workflow
    .execute(WORKFLOW_TYPES.call, {
      workflowId,
      taskQueue: taskQueue(project),
      workflowExecutionTimeout: '1m',
      args: toInput({ project, build: ledger.dag.build, request } satisfies CallStart),
    })
    .catch((error: unknown) => {
      throw error instanceof WorkflowFailedError ? unanswered(rootCause(error.cause) ?? error.message) : error;
    });
}
