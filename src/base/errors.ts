/**
 * - `bad_input`: the request cannot be right, and nothing was changed.
 * - `not_found`: it names a DAG, run or task that does not exist, and nothing was changed.
 * - `unreachable`: the Temporal server or the store does not answer.
 * - `no_worker`: the answer needs a worker, and none is polling or gives it in time.
 */
export type ErrorCode = 'bad_input' | 'not_found' | 'unreachable' | 'no_worker';

/** A fault that the user can mend. Its message gives the place, the cause and the fix. */
export class TempodagError extends Error {
  override readonly name = 'TempodagError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
