// Reads and signals the services, and brings back one that somebody has ended.
import {
  type Client,
  isGrpcServiceError,
  type WorkflowExecutionDescription,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { TempodagError } from '../base/errors.js';
import { bounded, isUnreadable, STATE_QUERY } from '../protocol/memo.js';
import { fromInput, RELEASE_MEMO, toInput } from '../protocol/release.js';
import { MEMO_KEY } from '../protocol/run.js';
import type { Revival, Signal } from '../protocol/service.js';
import { decode } from './decode.js';
import { describeIfAny } from './describe.js';
import { GRPC } from './failures.js';
import { needingWorker } from './needing-worker.js';
import { countPollers } from './pollers.js';
import { namesStore } from './stuck.js';

/** The SDK's name for the marker that `patched()` leaves. */
const PATCH_MARKER = 'core_patch';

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
    workflowId: string,
    readonly of: { execution: string; open: boolean },
    readonly reason: string,
  ) {
    super('unreachable', `The state of ${workflowId} cannot be read. ${reason}`);
  }
}

/** A worker has the state even so, or can replay it. */
async function queryState(temporal: Client, description: WorkflowExecutionDescription, reason: string) {
  const { workflowId, runId, taskQueue, status } = description;
  const query = () => temporal.workflow.getHandle(workflowId, runId).query(STATE_QUERY);
  const served = (await countPollers(temporal, taskQueue, 'workflow')) > 0;
  const state = served && (await needingWorker(temporal, description, query).catch(() => undefined));
  if (!state) throw new UnreadableState(workflowId, { execution: runId, open: status.name === 'RUNNING' }, reason);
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
  signal: Signal,
  launch: (last: LastState<State> | undefined) => Promise<Launch<State> | undefined> | Launch<State>,
): Promise<boolean> {
  const { workflowId } = service;
  if (await signalIfOpen(temporal, workflowId, signal)) return true;
  const plan = await launch(await readLastState(temporal, service));
  if (plan) await startService(temporal, workflowId, signal, plan);
  return plan !== undefined;
}

function isFullOfSignals({ cause }: Error): boolean {
  const refused = isGrpcServiceError(cause) && Number(cause.code) === GRPC.invalidArgument;
  return refused && cause.details.includes('limit for signal events');
}

/** An execution takes 10,000 signals, and only a worker can continue it as new. So a full one is ended, to be revived. */
async function signalIfOpen(temporal: Client, workflowId: string, signal: Signal, full?: string): Promise<boolean> {
  try {
    await temporal.workflow.getHandle(workflowId).signal(signal.name, signal.payload);
    return true;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    if (!isFullOfSignals(error as Error)) throw error;
  }
  // Another sender may have revived it since, so only an execution that has refused twice is ended.
  const latest = (await describeIfAny(temporal, workflowId))?.runId;
  if (latest && latest === full) {
    await ifFound(temporal.workflow.getHandle(workflowId, full).terminate('It takes no more signals, and is revived'));
  }
  return signalIfOpen(temporal, workflowId, signal, latest);
}

/** What an ended service left. Throws `UnreadableState` if the store does not give all of that. */
export async function readLastState<State>(temporal: Client, service: Service<State>, execution?: string) {
  const ended = await readService(temporal, service, execution);
  if (!ended) return undefined;
  const messages = await readMessages(temporal, service.workflowId, ended.execution).catch((error: unknown) => {
    if (!(error instanceof TempodagError && namesStore(error.message))) throw error;
    throw new UnreadableState(service.workflowId, ended, error.message);
  });
  return { state: ended.state, ...messages };
}

/** It only sends the signal if somebody else has started the service meanwhile. */
export async function startService<State>(
  temporal: Client,
  workflowId: string,
  { name, payload }: Signal,
  { workflowType, taskQueue, state, argument }: Launch<State>,
): Promise<void> {
  await temporal.workflow.signalWithStart(workflowType, {
    workflowId,
    taskQueue,
    args: toInput(argument),
    memo: { [MEMO_KEY]: bounded(state), ...RELEASE_MEMO },
    signal: name,
    signalArgs: [payload],
  });
}

/** What an execution was given. Its `backlog` came after the last workflow task that read signals. */
export async function readMessages(temporal: Client, workflowId: string, execution: string): Promise<Messages> {
  const events = (await temporal.workflow.getHandle(workflowId, execution).fetchHistory()).events ?? [];
  // The only patch is that of a handover, and from that workflow task on signals are kept unread.
  const handover = events
    .map((event) => event.markerRecordedEventAttributes)
    .find((marker) => marker?.markerName === PATCH_MARKER);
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
