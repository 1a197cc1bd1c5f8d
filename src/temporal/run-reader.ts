import type { Client, WorkflowExecutionStatusName } from '@temporalio/client';
import type { RunMemo } from '../protocol/run.js';
import { describeIfAny } from './describe.js';
import { findPass, isOpen, memoOf, recordFrom } from './run-source.js';
import type { RunRecord } from '../core/run/index.js';

export interface RunDescription {
  open: boolean;
  /** Temporal's status: `COMPLETED`, `FAILED` and `CANCELLED` are a run's three outcomes. */
  status: WorkflowExecutionStatusName;
  memo: RunMemo;
  /** Epoch milliseconds. */
  startedAt: number;
  endedAt?: number;
}

/** The latest pass of a run, as Temporal knows it with no worker. Undefined if it has no such workflow. */
export async function describeRun(temporal: Client, runId: string): Promise<RunDescription | undefined> {
  const execution = await describeIfAny(temporal, runId);
  if (!execution) return undefined;
  const memo = memoOf(execution);
  const startedAt = memo.startedAt ?? execution.startTime.getTime();
  const endedAt = execution.closeTime?.getTime();
  return { open: isOpen(execution), status: execution.status.name, memo, startedAt, endedAt };
}

/**
 * The record of the latest pass, or of the one that holds `rerun`. Undefined if Temporal has no such workflow.
 * An open or terminated run needs a worker, and throws `Unanswered` if none answers.
 * A terminated run reads as cancelled.
 */
export async function readRun(
  temporal: Client,
  runId: string,
  { rerun }: { rerun?: number } = {},
): Promise<RunRecord | undefined> {
  const execution = await findPass(temporal, runId, rerun);
  return execution && recordFrom(temporal, execution);
}
