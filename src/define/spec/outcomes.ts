import type { Json } from '../../base/json.js';
import { guard } from './brand.js';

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
export const isNonRetryable = guard<NonRetryableError>('nonRetryable');
