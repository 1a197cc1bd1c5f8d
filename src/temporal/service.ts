// Reads and signals the services, and brings back one that somebody has ended.
import { type Client, type WorkflowExecutionDescription, WorkflowNotFoundError } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { TempodagError } from '../base/errors.js';
import { bounded, isUnreadable, STATE_QUERY } from '../protocol/memo.js';
import { fromInput, RELEASE_MEMO, toInput } from '../protocol/release.js';
import { MEMO_KEY } from '../protocol/run.js';
import type { Revival, Signal } from '../protocol/service.js';
import { decode } from './decode.js';
import { describeIfAny } from './describe.js';
import { needingWorker } from './needing-worker.js';
import { countPollers } from './pollers.js';

/** Resolves to undefined where Temporal has no such open workflow. */
export async function ifFound<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** A service, and how to read the state that any release has left in its memo. */
export interface Service<State> {
  workflowId: string;
  migrate(stored: State): State;
}

/** A service's state is in a store that does not give it, and no worker does either. */
export class UnreadableState extends TempodagError {
  constructor(
    readonly description: WorkflowExecutionDescription,
    readonly reason: string,
  ) {
    super('unreachable', `The state of ${description.workflowId} cannot be read. ${reason}`);
  }
}

/** A worker has the state even so, or can replay it. */
async function queryState(temporal: Client, description: WorkflowExecutionDescription, reason: string) {
  const { workflowId, runId, taskQueue } = description;
  const query = () => temporal.workflow.getHandle(workflowId, runId).query(STATE_QUERY);
  const served = (await countPollers(temporal, taskQueue, 'workflow')) > 0;
  const state = served && (await needingWorker(temporal, description, query).catch(() => undefined));
  if (!state) throw new UnreadableState(description, reason);
  return state;
}

/** The state that a service, or the execution `of` it, last published. It needs no worker while the store works. */
export async function readService<State>(temporal: Client, { workflowId, migrate }: Service<State>, of?: string) {
  const description = await describeIfAny(temporal, workflowId, of);
  const memo = description?.memo?.[MEMO_KEY];
  if (!description || !memo) return undefined;
  const state = (isUnreadable(memo) ? await queryState(temporal, description, memo.unreadable) : memo) as State;
  const { status, runId: execution, raw } = description;
  // While it is `behind`, there may be messages that the state does not show yet.
  const task = raw.pendingWorkflowTask;
  const behind = task ? { since: optionalTsToMs(task.scheduledTime) ?? 0 } : undefined;
  return { state: migrate(state), open: status.name === 'RUNNING', behind, execution };
}

interface Messages {
  argument: Revival;
  handled: Signal[];
  backlog: Signal[];
}

export interface LastState<State> extends Messages {
  state: State;
}

export interface Launch<State> {
  workflowType: string;
  taskQueue: string;
  state: State;
  argument: Revival;
}

/** If the workflow is not open, `launch` says how to start it from what is left of it. False if it declines. */
export async function signalService<State>(
  temporal: Client,
  service: Service<State>,
  { name, payload }: Signal,
  launch: (last: LastState<State> | undefined) => Promise<Launch<State> | undefined> | Launch<State>,
): Promise<boolean> {
  const { workflowId } = service;
  const sending = temporal.workflow.getHandle(workflowId).signal(name, payload);
  if (await ifFound(sending.then(() => true))) return true;
  const ended = await readService(temporal, service);
  const plan = await launch(
    ended && { state: ended.state, ...(await readMessages(temporal, workflowId, ended.execution)) },
  );
  if (!plan) return false;
  const { workflowType, taskQueue, state, argument } = plan;
  await temporal.workflow.signalWithStart(workflowType, {
    workflowId,
    taskQueue,
    args: toInput(argument),
    memo: { [MEMO_KEY]: bounded(state), ...RELEASE_MEMO },
    signal: name,
    signalArgs: [payload],
  });
  return true;
}

/** What an execution was given. Its `backlog` came after the last workflow task that read signals. */
export async function readMessages(temporal: Client, workflowId: string, execution: string): Promise<Messages> {
  const events = (await temporal.workflow.getHandle(workflowId, execution).fetchHistory()).events ?? [];
  // The only marker is that of a handover, and from that workflow task on signals are kept unread.
  const handover = events.find((event) => event.markerRecordedEventAttributes)?.markerRecordedEventAttributes;
  const reading = handover ? events.slice(0, Number(handover.workflowTaskCompletedEventId) - 1) : events;
  const lastTask = reading.findLast((event) => event.workflowTaskCompletedEventAttributes);
  const handledUntil = Number(lastTask?.workflowTaskCompletedEventAttributes?.startedEventId ?? 0);
  const messages: Messages = { argument: {}, handled: [], backlog: [] };
  for (const [position, event] of events.entries()) {
    const { workflowExecutionStartedEventAttributes: began, workflowExecutionSignaledEventAttributes: signal } = event;
    const signals = position < handledUntil ? messages.handled : messages.backlog;
    if (began) {
      [messages.argument] = fromInput(await decode(temporal, began.input?.payloads)).args as [Revival];
      signals.push(...(messages.argument.backlog ?? []));
    } else if (signal?.signalName) {
      signals.push({ name: signal.signalName, payload: (await decode(temporal, signal.input?.payloads))[0] });
    }
  }
  return messages;
}
