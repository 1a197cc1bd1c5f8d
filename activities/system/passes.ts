// Starts and cancels passes of runs, exactly once however often it is asked.
import { log } from '@temporalio/activity';
import { type Client, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { describeRun, readRun } from '../../src/temporal/run-reader.js';
import { runId, WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { toInput } from '../../src/protocol/release.js';
import { runOptions } from '../../src/temporal/run-options.js';
import { planOfPass, type RunRecord } from '../../src/core/run/index.js';
import {
  type StartResult,
  type PassRequest,
  type Batch,
  hasExpired,
  judgeStart,
  startOf,
} from '../../src/core/keeper/index.js';

export function passActivities(temporal: Client) {
  return {
    startPasses: (batch: Batch): Promise<StartResult[]> =>
      Promise.all(
        batch.passes.map(async (pass) => {
          const result = await startPass(temporal, batch, pass).catch((error: unknown) => {
            // The keeper asks again, and the other runs need not wait for this one.
            log.warn(`Could not start ${runId(pass.run.dagId, pass.run.logicalDate)}: ${String(error)}`);
            return 'busy' as const;
          });
          return { date: pass.run.logicalDate, pass: pass.run.rerun, result };
        }),
      ),

    async cancelExecution(execution: { workflowId: string; runId: string }): Promise<void> {
      await temporal.workflow.getHandle(execution.workflowId, execution.runId).cancel();
    },
  };
}

async function startPass(temporal: Client, batch: Batch, pass: PassRequest): Promise<StartResult['result']> {
  const { run, keep } = pass;
  const workflowId = runId(run.dagId, run.logicalDate);

  const begin = async (workflowIdReusePolicy: 'REJECT_DUPLICATE' | 'ALLOW_DUPLICATE', earlier?: RunRecord) => {
    const [start, kept] = [startOf(batch, pass, earlier), keep ? earlier : undefined];
    const options = runOptions({ ...start, plan: planOfPass(start, kept) });
    const args = toInput(start, kept);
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
  const earlier = verdict.needsEarlier ? await readRun(temporal, workflowId) : undefined;
  return hasExpired(pass, earlier) ? 'expired' : begin(latest ? 'ALLOW_DUPLICATE' : 'REJECT_DUPLICATE', earlier);
}
