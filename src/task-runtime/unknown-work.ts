import type { Misfit } from '../protocol/fit.js';

/** The loaded DAG has no code for the request, or none that fits it. */
export class UnknownWork extends Error {
  override readonly name = 'UnknownWork';

  constructor(
    message: string,
    readonly misfit?: Misfit,
  ) {
    super(message);
  }
}
