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

/** `native` shares its connection with this process's worker. */
export function passActivities(temporal: Client, native: Client) {
  return {
    startPasses(batch: Batch): Promise<StartResult[]> {
      return Promise.all(
        batch.passes.map(async (pass) => {
          const outcome = await startPass(temporal, native, batch, pass).then(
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

function optionsOf(batch: Batch, pass: PassRequest, earlier?: RunRecord) {
  const [start, kept] = [startOf(batch, pass, earlier), pass.keep ? earlier : undefined];
  const args = toInput({ ...start, asked: kept ? undefined : askedIn(earlier) }, kept);
  return { ...runOptions({ ...start, plan: planOfPass(start, kept) }), args };
}

/** Its first workflow task comes back with the answer, so it waits in no queue. False if it may not have started. */
function startEagerly(native: Client, batch: Batch, pass: PassRequest): Promise<boolean> {
  const eager = { workflowIdReusePolicy: 'REJECT_DUPLICATE', requestEagerStart: true } as const;
  return native.workflow.start(WORKFLOW_TYPES.run, { ...optionsOf(batch, pass), ...eager }).then(
    () => true,
    () => false,
  );
}

async function startPass(
  temporal: Client,
  native: Client,
  batch: Batch,
  pass: PassRequest,
): Promise<StartResult['result']> {
  const { run } = pass;
  // Nearly every pass is a run's first, and takes this one call.
  if (run.rerun === 0 && (await startEagerly(native, batch, pass))) return 'started';

  const workflowId = idOfRun(run);
  const latest = await describeRun(temporal, workflowId);
  const verdict = judgeStart(batch, pass, latest);
  if (typeof verdict === 'string') return verdict;
  const before = { runId: workflowId, rerun: run.rerun - 1, ...pass.paramsFrom, bornAt: batch.bornAt };
  const earlier = verdict.needsEarlier ? await readResults(temporal, before) : undefined;
  if (hasExpired(pass, earlier)) return 'expired';
  const workflowIdReusePolicy = latest ? 'ALLOW_DUPLICATE' : 'REJECT_DUPLICATE';
  try {
    await temporal.workflow.start(WORKFLOW_TYPES.run, { ...optionsOf(batch, pass, earlier), workflowIdReusePolicy });
    return 'started';
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return 'busy';
    throw error;
  }
}
