import type { Json } from '../base/json.js';

/** A failure that tempodag found and user code did not throw, so its stack would show the user nothing. */
export class Rejection extends Error {
  readonly details?: Json;

  constructor(message: string, { name = 'Error', details }: { name?: string; details?: Json } = {}) {
    super(message);
    this.name = name;
    this.details = details;
    this.stack = undefined;
  }
}

/** One that another attempt would only repeat, so it ends the task's retries. */
export class FinalRejection extends Rejection {}
