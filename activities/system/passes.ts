// Starts and cancels passes of runs, exactly once however often it is asked.
import { type Client, isGrpcServiceError, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { describeRun, readResults } from '../../src/temporal/run-reader.js';
import { WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { toInput } from '../../src/protocol/release.js';
import { runOptions } from '../../src/temporal/run-options.js';
import { askedIn, planOfPass, type RunRecord } from '../../src/core/run/index.js';
import {
  type Batch,
  hasExpired,
  judgeStart,
  type PassRequest,
  startOf,
  type StartResult,
} from '../../src/core/keeper/index.js';
import { idOfRun } from '../../src/protocol/run.js';

export function passActivities(temporal: Client) {
  return {
    startPasses(batch: Batch): Promise<StartResult[]> {
      return Promise.all(
        batch.passes.map(async (pass) => {
          const outcome = await startPass(temporal, batch, pass).then(
            (result) => ({ result }),
            // The other runs need not wait for this one.
            (error: unknown) => failedStart(error),
          );
          return { date: pass.run.logicalDate, pass: pass.run.rerun, ...outcome };
        }),
      );
    },

    async cancelExecution(execution: { workflowId: string; runId: string }): Promise<void> {
      await temporal.workflow.getHandle(execution.workflowId, execution.runId).cancel();
    },
  };
}

const GRPC = { invalidArgument: 3, resourceExhausted: 8 };
const LONGEST_CAUSE = 300;

/** Only a fault in the request itself is final. The keeper asks again after any other. */
function failedStart(error: unknown): Pick<StartResult, 'result' | 'cause'> {
  const grpc = [error, (error as Error).cause].find(isGrpcServiceError);
  const [code, cause = String(error)]: [number?, string?] = [grpc?.code, grpc?.details];
  // Otherwise that code stands for a rate limit.
  const isTooLarge = code === GRPC.resourceExhausted && cause.includes('larger than max');
  return {
    result: code === GRPC.invalidArgument || isTooLarge ? 'refused' : 'busy',
    cause: cause.slice(0, LONGEST_CAUSE),
  };
}

async function startPass(temporal: Client, batch: Batch, pass: PassRequest): Promise<StartResult['result']> {
  const { run, keep } = pass;
  const workflowId = idOfRun(run);

  const begin = async (workflowIdReusePolicy: 'REJECT_DUPLICATE' | 'ALLOW_DUPLICATE', earlier?: RunRecord) => {
    const [start, kept] = [startOf(batch, pass, earlier), keep ? earlier : undefined];
    const options = runOptions({ ...start, plan: planOfPass(start, kept) });
    const args = toInput({ ...start, asked: kept ? undefined : askedIn(earlier) }, kept);
    try {
      await temporal.workflow.start(WORKFLOW_TYPES.run, { ...options, workflowIdReusePolicy, args });
      return 'started';
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return 'busy';
      throw error;
    }
  };

  // Nearly every pass is a run's first, and takes this one call.
  if (run.rerun === 0 && (await begin('REJECT_DUPLICATE')) === 'started') return 'started';

  const latest = await describeRun(temporal, workflowId);
  const verdict = judgeStart(batch, pass, latest);
  if (typeof verdict === 'string') return verdict;
  const before = { runId: workflowId, rerun: run.rerun - 1, ...pass.paramsFrom, bornAt: batch.bornAt };
  const earlier = verdict.needsEarlier ? await readResults(temporal, before) : undefined;
  return hasExpired(pass, earlier) ? 'expired' : begin(latest ? 'ALLOW_DUPLICATE' : 'REJECT_DUPLICATE', earlier);
}
