// Puts questions to a run: by query while it is open, and to the record that it left once it has closed.
import { jobRejoinedBy } from '../protocol/rejoin.js';
import { WorkflowFailedError, type Client, type WorkflowExecutionDescription } from '@temporalio/client';
import { ApplicationFailure } from '@temporalio/common';
import { TempodagError } from '../base/errors.js';
import { isUnreadable } from '../protocol/memo.js';
import { FORMAT, fromInput, releaseIn } from '../protocol/release.js';
import { MEMO_KEY, type RunMemo, type RunStart } from '../protocol/run.js';
import { decode } from './decode.js';
import { describeIfAny } from './describe.js';
import { needingWorker } from './needing-worker.js';
import { terminationOf } from './termination.js';
import {
  ASK_QUERY,
  RECORD_MEMO_KEY,
  type Continued,
  recordOf,
  runFromInput,
  migrateRecord,
  answer,
  type Answer,
  type Detail,
  type Question,
  type Reply,
  type Topic,
  asTerminated,
  readRecord,
  type RunRecord,
  type Started,
} from '../core/run/index.js';

type Execution = WorkflowExecutionDescription;

export const memoOf = (execution: Pick<Execution, 'memo'>) => execution.memo?.[MEMO_KEY] as RunMemo;
export const isOpen = ({ status }: Execution): boolean => status.name === 'RUNNING';

function startedIn({ raw }: Execution): Started {
  const times = (raw.pendingActivities ?? []).flatMap(({ activityId, lastStartedTime: time }) => {
    const rejoined = jobRejoinedBy(activityId!);
    if (rejoined !== undefined) return [[rejoined, null]];
    return time ? [[activityId, Number(time.seconds) * 1000 + Math.floor((time.nanos ?? 0) / 1e6)]] : [];
  });
  return Object.fromEntries(times) as Started;
}

export function unwrap<About extends Topic>(reply: Reply<About>): Answer<About> {
  if ('answer' in reply) return reply.answer;
  throw new TempodagError(reply.code, reply.message);
}

/** An open run is asked by its id alone, since it may have continued as new since it was described. */
async function query<About extends Topic>(temporal: Client, execution: Execution, question: Question<About>) {
  const handle = temporal.workflow.getHandle(execution.workflowId, isOpen(execution) ? undefined : execution.runId);
  return unwrap(
    await needingWorker(temporal, execution, () => handle.query<Reply<About>, [Question<About>]>(ASK_QUERY, question)),
  );
}

const pageOf = ({ options }: Client, { workflowId, runId }: Execution) => ({
  namespace: options.namespace,
  execution: { workflowId, runId },
  maximumPageSize: 10,
});

async function recordInHistory(temporal: Client, execution: Execution): Promise<RunRecord | undefined> {
  const { history } = await temporal.workflowService.getWorkflowExecutionHistoryReverse(pageOf(temporal, execution));
  const payloads = history?.events?.flatMap(
    (event) => event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.[RECORD_MEMO_KEY] ?? [],
  );
  return (await decode(temporal, payloads)).find((left) => left && !isUnreadable(left)) as RunRecord | undefined;
}

/** Temporal cannot query a workflow that never ran, but then its input says all there is. */
async function recordOfUnstarted(temporal: Client, execution: Execution): Promise<RunRecord | undefined> {
  const { history } = await temporal.workflowService.getWorkflowExecutionHistory(pageOf(temporal, execution));
  const events = history?.events ?? [];
  if (events.length < execution.historyLength || events.some((event) => event.workflowTaskCompletedEventAttributes)) {
    return undefined;
  }
  const input = await decode(temporal, events[0]?.workflowExecutionStartedEventAttributes?.input?.payloads);
  const [start, earlier] = fromInput(input).args as [RunStart | Continued, RunRecord?];
  return recordOf(runFromInput(start, earlier, execution.startTime.getTime()));
}

async function recordLeftBy(temporal: Client, execution: Execution): Promise<RunRecord | undefined> {
  const { status, workflowId, runId } = execution;
  if (status.name === 'CANCELLED') return recordInHistory(temporal, execution);
  if (status.name !== 'COMPLETED' && status.name !== 'FAILED') return recordOfUnstarted(temporal, execution);
  try {
    return (await temporal.workflow.result(workflowId, runId, { followRuns: false })) as RunRecord;
  } catch (error) {
    if (!(error instanceof WorkflowFailedError)) throw error;
    return error.cause instanceof ApplicationFailure ? (error.cause.details?.[0] as RunRecord | undefined) : undefined;
  }
}

/** A worker replays a run that left no record: one that was terminated, or cancelled while the store took nothing. */
export async function recordFrom(temporal: Client, execution: Execution): Promise<RunRecord> {
  const left = isOpen(execution) ? undefined : await recordLeftBy(temporal, execution);
  const record = migrateRecord(left ?? (await query(temporal, execution, { topic: 'record', started: {} })));
  return execution.closeTime
    ? asTerminated(record, execution.closeTime.getTime(), await terminationOf(temporal, execution))
    : record;
}

/** The last execution of the pass that holds `rerun`, or else the latest. Earlier ones are found by listing. */
export async function findPass(temporal: Client, runId: string, rerun?: number): Promise<Execution | undefined> {
  const latest = await describeIfAny(temporal, runId);
  if (!latest || rerun === undefined) return latest;
  if (rerun >= memoOf(latest).pass) return rerun <= memoOf(latest).rerun ? latest : undefined;
  const query = `WorkflowId = ${JSON.stringify(runId)} AND ExecutionStatus != "ContinuedAsNew"`;
  const listed = [];
  for await (const execution of temporal.workflow.list({ query })) {
    if (memoOf(execution).pass <= rerun) listed.push(execution);
  }
  const [newest] = listed.sort((a, b) => b.startTime.getTime() - a.startTime.getTime());
  const found = newest && (await describeIfAny(temporal, runId, newest.runId));
  return found && rerun <= memoOf(found).rerun ? found : undefined;
}

export async function queryRun<About extends Topic>(
  temporal: Client,
  execution: Execution,
  topic: About,
  detail?: Detail<About>,
): Promise<Answer<About>> {
  const question = { topic, detail, started: startedIn(execution) };
  // Another release would answer in its own way, so it is asked only for its record.
  if (isOpen(execution) && releaseIn(execution.memo) === FORMAT) return query(temporal, execution, question);
  return unwrap(answer(readRecord(await recordFrom(temporal, execution)), question));
}
