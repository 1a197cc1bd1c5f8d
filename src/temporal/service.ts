// Reads and signals the services, and brings back one that somebody has ended.
import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { fromInput, RELEASE_MEMO, toInput } from '../protocol/release.js';
import { MEMO_KEY } from '../protocol/run.js';
import type { Revival, Signal } from '../protocol/service.js';
import { decode } from './decode.js';
import { describeIfAny } from './describe.js';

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

/** The state that a service last published. It needs no worker. */
export async function readService<State>(temporal: Client, { workflowId, migrate }: Service<State>) {
  const description = await describeIfAny(temporal, workflowId);
  const state = description?.memo?.[MEMO_KEY] as State | undefined;
  if (!description || !state) return undefined;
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
    memo: { [MEMO_KEY]: state, ...RELEASE_MEMO },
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
