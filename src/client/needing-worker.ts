// Calls to a run that only a worker can answer, and what it means when none does.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  isGrpcCancelledError,
  isGrpcDeadlineError,
  isGrpcServiceError,
  type Client,
  type WorkflowExecutionDescription,
} from '@temporalio/client';
import { TempodagError } from '../errors.js';
import { pollTimes } from '../temporal/pollers.js';

type Execution = WorkflowExecutionDescription;

/** A worker that has just died still counts as polling, and one that is alive may first have to replay the run. */
const QUERY_MS = { unpolled: 2000, polled: 8000 };
const FAILED_PRECONDITION = 9;
const TRIES = 8;
const FAILED_TASK_PAUSE_MS = 200;

const noWorker = ({ workflowId, taskQueue }: Execution, cause?: unknown): TempodagError =>
  new TempodagError(
    'no_worker',
    `No worker is polling the queue "${taskQueue}", and the run ${workflowId} needs one to answer. ` +
      'Start one with `tempodag worker` or `tempodag dev`.',
    { cause },
  );

const stuck = ({ workflowId }: Execution, cause: unknown): TempodagError =>
  new TempodagError(
    'no_worker',
    `No worker can answer for the run ${workflowId}, because its workflow tasks keep failing. ` +
      `"temporal workflow show --workflow-id ${workflowId} --detailed" gives the cause.`,
    { cause },
  );

const overloaded = ({ workflowId, taskQueue }: Execution, cause: unknown): TempodagError =>
  new TempodagError(
    'no_worker',
    `The workers of the queue "${taskQueue}" are too busy to answer for the run ${workflowId}. Try again, or add one.`,
    { cause },
  );

/** Makes a call that only a worker can answer, and throws `no_worker` within seconds if none is there. */
export async function needingWorker<Result>(temporal: Client, execution: Execution, call: () => Promise<Result>) {
  const lastPoll = async () => Math.max(0, ...(await pollTimes(temporal, execution.taskQueue, 'workflow')));
  let polledAt = await lastPoll();
  for (let tries = 1; ; tries++) {
    const polled = polledAt > 0;
    try {
      return await temporal.withDeadline(Date.now() + (polled ? QUERY_MS.polled : QUERY_MS.unpolled), call);
    } catch (error) {
      const cause = (error as Error).cause;
      const refused = isGrpcServiceError(cause) && cause.code === FAILED_PRECONDITION;
      // A workflow task fails, and takes the call with it, when news comes just as the run closes or continues as new.
      if (refused && polled && /workflow task/i.test(cause.details)) {
        if (tries === TRIES) throw stuck(execution, error);
        await sleep(FAILED_TASK_PAUSE_MS);
        continue;
      }
      const unanswered =
        refused ||
        isGrpcDeadlineError(error) ||
        isGrpcCancelledError(error) ||
        (error as Error).name.endsWith('TimeoutOrCancelledError');
      if (!unanswered) throw error;
      // A worker that has polled meanwhile is only slow. One that has just died gains a try, as its polls end.
      const before = polledAt;
      polledAt = await lastPoll();
      if (polledAt <= before) throw noWorker(execution, error);
      if (tries === TRIES) throw overloaded(execution, error);
    }
  }
}
