/** An error as plain data, to be thrown later or in another thread. */
export interface Failure {
  name: string;
  message: string;
  stack?: string;
  code?: string;
}

export const toFailure = ({ name, message, stack, code }: NodeJS.ErrnoException): Failure => ({
  name,
  message,
  stack,
  code,
});

export const fromFailure = (failure: Failure): Error => Object.assign(new Error(failure.message), failure);

/** Gives an error the stack that it would have, had that line thrown it. */
export const errorAt = (file: string, line: number | undefined, error: Error): Error =>
  Object.assign(error, { stack: `${String(error)}\n    at ${file}${line === undefined ? '' : `:${line}:1`}` });
