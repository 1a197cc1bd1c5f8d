import type { Json } from '../../base/json.js';
import { formatDuration, parseDuration } from '../../timetable/duration.js';
import { guard } from './brand.js';
import type { DurationInput } from './schedules.js';

/** What `skip` throws. */
export class Skip extends Error {
  override readonly name = 'Skip';
  readonly $tempodag = 'skip';
}

/**
 * Ends the task as `skipped`. It throws, so call it outside any `try` that would catch it.
 * Under the default rule, the tasks below are skipped too.
 */
export function skip(reason = 'The task skipped itself.'): never {
  throw new Skip(reason);
}

/** What `retryAfter` throws. */
export class RetryAfter extends Error {
  override readonly name = 'RetryAfter';
  readonly $tempodag = 'retryAfter';

  /** In milliseconds. */
  constructor(readonly pause: number) {
    super(`The task asked to start again after ${formatDuration(pause)}.`);
  }
}

/**
 * Starts the attempt again after a pause, and uses none of its `retries`: for a service's `Retry-After`.
 * It throws, so call it outside any `try` that would catch it.
 */
export function retryAfter(pause: DurationInput): never {
  throw new RetryAfter(parseDuration(pause));
}

/** Fails the task at once, whatever `retries` it has left. `details` reach the task's report and its alerts. */
export class NonRetryableError extends Error {
  override name = 'NonRetryableError';
  readonly details?: Json;

  constructor(message?: string, options?: ErrorOptions & { details?: Json }) {
    super(message, options);
    this.details = options?.details;
  }

  // A getter, so that it stays out of the error when that is printed.
  get $tempodag(): 'nonRetryable' {
    return 'nonRetryable';
  }
}

/** The reason is its `message`. */
export const isSkip = guard<Skip>('skip');
export const isRetryAfter = guard<RetryAfter>('retryAfter');
export const isNonRetryable = guard<NonRetryableError>('nonRetryable');
