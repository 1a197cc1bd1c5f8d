import type { Client, WorkflowExecutionStatusName } from '@temporalio/client';
import { TempodagError } from '../base/errors.js';
import type { RunMemo } from '../protocol/run.js';
import { describeIfAny } from './describe.js';
import { findKeptRecord, type PassName, readKeptRecord } from './kept-records.js';
import { findPass, isOpen, memoOf, queryRun, recordFrom, unwrap } from './run-source.js';
import {
  answer,
  type Answer,
  type Detail,
  readRecord,
  recordBefore,
  type RunRecord,
  type Topic,
} from '../core/run/index.js';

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

/** The record of a run's latest pass: from Temporal, or past its retention from the store. `pass` is the ledger's latest. */
export async function readResults(temporal: Client, pass: PassName): Promise<RunRecord | undefined> {
  return (await readRun(temporal, pass.runId)) ?? readKeptRecord(temporal, pass);
}

/** Asks the latest pass, or the one that holds `rerun`. Undefined if neither Temporal nor the store has it. */
export async function askRun<About extends Topic>(
  temporal: Client,
  { runId, rerun }: { runId: string; rerun?: number },
  topic: About,
  detail?: Detail<About>,
): Promise<Answer<About> | undefined> {
  const execution = await findPass(temporal, runId, rerun);
  // Logs go by the attempts, which a rerun keeps.
  const isReplaced = (latest: number) => rerun !== undefined && rerun < latest && topic !== 'logs';
  if (execution && !isReplaced(memoOf(execution).rerun)) return queryRun(temporal, execution, topic, detail);
  const record = await (execution ? recordFrom(temporal, execution) : findKeptRecord(temporal, runId, rerun));
  if (!record) return undefined;
  const asked = isReplaced(record.run.rerun) ? (recordBefore(record, rerun!) ?? refuseUnkept(runId, rerun!)) : record;
  return unwrap(answer(readRecord(asked), { topic, detail }));
}

function refuseUnkept(runId: string, rerun: number): never {
  const cause = 'It was still open when the next rerun came, and was not kept.';
  const rest = 'Its attempts and logs are among those of the next.';
  throw new TempodagError('not_found', `Rerun ${rerun} of ${runId} cannot be shown. ${cause} ${rest}`);
}
