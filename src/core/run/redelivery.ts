// When an alert that was not delivered is tried again, and what is said of it meanwhile.
import type { AlertNews } from '../../protocol/requests.js';
import type { CallbackRequest } from '../../protocol/work.js';
import type { Settlement } from './driver.js';
import type { Redelivery } from '../../protocol/call.js';

/** Tries are counted, and not hours, so an outage of the workers uses none up. These last over 12 hours. */
const MOST_TRIES = 60;
const PAUSE_MS = { first: 1000, longest: 15 * 60_000, longestAsked: 60 * 60_000 };

const STOPPED = {
  lost: 'Its process was lost.',
  unheard: 'Its worker stopped answering.',
  unknown_task: 'The worker has not loaded this callback.',
  draining: 'Its worker was shutting down.',
  aborted: 'It was stopped.',
  untaken: 'No worker took it up.',
};

type Stopped = NonNullable<Settlement['stopped']>;
export const errorOf = (stopped: Stopped): string => (typeof stopped === 'string' ? STOPPED[stopped] : stopped.message);

/** Counts a try that failed. The pause doubles, or is longer if a webhook's `Retry-After` asked for that. */
export function afterTry(before: Redelivery | undefined, stopped: Stopped, now: number): Redelivery {
  const attempts = (before?.attempts ?? 0) + 1;
  const { retryAfter } = Object(typeof stopped === 'object' && stopped.details) as { retryAfter?: unknown };
  const asked = typeof retryAfter === 'number' ? Math.min(retryAfter, PAUSE_MS.longestAsked) : 0;
  const pause = Math.max(asked, Math.min(PAUSE_MS.first * 2 ** (attempts - 1), PAUSE_MS.longest));
  const retryAt = attempts < MOST_TRIES ? now + pause : undefined;
  return { since: before?.since ?? now, attempts, error: errorOf(stopped), retryAt };
}

/** What the workflow `id` tells the keeper. With no `state`, the alert has been delivered. */
export function newsOf(id: string, { callback, alert }: CallbackRequest, state: Redelivery | undefined): AlertNews {
  const task = 'taskId' in callback ? alert.task : undefined;
  const undelivered = state && { ...state, date: Date.parse(alert.logicalDate), callback: callback.name, task };
  return { type: 'alert', id, undelivered };
}
