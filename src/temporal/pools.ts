import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { memoOf, type PoolMemo } from '../pool/memo.js';
import { newPool } from '../pool/pool.js';
import { poolId, taskQueue, WORKFLOW_TYPES } from '../protocol/names.js';
import { MEMO_KEY } from '../protocol/run.js';
import { describeIfAny } from './describe.js';

export interface PoolSpec {
  project: string;
  name: string;
  /** The size of a pool that does not exist yet. */
  slots: number;
}

export const poolMemoOf = (described: WorkflowExecutionDescription | undefined): PoolMemo | undefined =>
  described?.memo?.[MEMO_KEY] as PoolMemo | undefined;

/** Starts the pool if it is not running. One that was terminated comes back with its size and its holders. */
export async function signalPool(temporal: Client, spec: PoolSpec, signal: string, payload: unknown): Promise<void> {
  const { project, name, slots } = spec;
  const workflowId = poolId(project, name);
  const pool = poolMemoOf(await describeIfAny(temporal, workflowId))?.pool ?? newPool(project, name, slots);
  await temporal.workflow.signalWithStart(WORKFLOW_TYPES.pool, {
    workflowId,
    taskQueue: taskQueue(project),
    args: [pool],
    memo: { [MEMO_KEY]: memoOf(pool) },
    signal,
    signalArgs: [payload],
  });
}
