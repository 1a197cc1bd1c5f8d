// Turns how Temporal says that a call ended into what its task is told.
import {
  ActivityFailure,
  ApplicationFailure,
  CancelledFailure,
  ChildWorkflowFailure,
  TerminatedFailure,
  TimeoutFailure,
} from '@temporalio/workflow';
import { isTooDeep, type Json, TOO_DEEP } from '../../src/base/json.js';
import { type ExternalCall, nameOfCall, type Returned } from '../../src/protocol/external.js';
import { isUnreadable, NOT_JSON } from '../../src/protocol/memo.js';
import { formatDuration } from '../../src/timetable/duration.js';

const LONGEST_MESSAGE = 4000;
const MOST_CAUSES = 5;

const sentence = (text: string) => `${text[0]!.toUpperCase()}${text.slice(1)}`.slice(0, LONGEST_MESSAGE).toWellFormed();

export const failed = (name: string, text: string, retryable = true): Returned => ({
  error: { name, message: sentence(text) },
  retryable,
});

export const timedOut = (call: ExternalCall, trouble?: string): Returned =>
  failed(
    'TimeoutError',
    `${nameOfCall(call)} timed out after ${formatDuration(call.timeout ?? 0)}${trouble ? `: ${trouble}` : ''}.`,
  );

export function returnOf(call: ExternalCall, result: unknown): Returned {
  const refuse = (fault: string) => failed('OutputError', `the result of ${nameOfCall(call)} ${fault}`, false);
  if (ArrayBuffer.isView(result) || (isUnreadable(result) && result.unreadable === NOT_JSON))
    return refuse('is not JSON. If that application has a codec, set TEMPODAG_CODEC to the same.');
  return isTooDeep(result) ? refuse(TOO_DEEP) : { result: result as Json | undefined };
}

/** A workflow mostly fails with "Activity task failed", and the reason lies further in. */
function reasonIn(error: Error): Error {
  let reason = error;
  for (let depth = 0; depth < MOST_CAUSES; depth++) {
    const wraps = reason instanceof ActivityFailure || reason instanceof ChildWorkflowFailure;
    if (!wraps || !(reason.cause instanceof Error)) break;
    reason = reason.cause;
  }
  return reason;
}

export function failureOf(call: ExternalCall, error: Error): Returned {
  const name = nameOfCall(call);
  const own = error instanceof ActivityFailure || error instanceof ChildWorkflowFailure ? error.cause : undefined;
  if (!own) return failed('ExternalError', `${name} could not be started as ${call.id}: ${error.message}`);
  // Somebody meant it to stop, so it is not started again.
  if (own instanceof CancelledFailure) return failed('ExternalError', `${name} was cancelled in Temporal.`, false);
  if (own instanceof TerminatedFailure) return failed('ExternalError', `${name} was terminated in Temporal.`, false);
  if (own instanceof TimeoutFailure && own.timeoutType === 'HEARTBEAT' && call.kind === 'activity')
    return failed('TimeoutError', `${name} sent no heartbeat for ${formatDuration(call.heartbeatTimeout ?? 0)}.`);
  const reason = reasonIn(own);
  const thrown = reason instanceof ApplicationFailure ? reason : undefined;
  return failed(
    thrown?.type?.slice(0, 100) || 'ExternalError',
    `${name} failed: ${reason.message}`,
    !thrown?.nonRetryable,
  );
}
