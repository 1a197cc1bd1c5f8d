// The top level of a user's file runs in this process, which it must neither end nor leave hanging in silence.
import { AsyncLocalStorage } from 'node:async_hooks';

const origins = new AsyncLocalStorage<string>();

/** The file whose top level started the code that is running now, such as a timer or a connection. */
export const originFile = (): string | undefined => origins.getStore();

/** Runs `load`, which fails if it calls `process.exit` or waits for something that can no longer come. */
export async function contained<Result>(file: string, load: () => Promise<Result>): Promise<Result> {
  const exit = process.exit;
  let loading = true;
  const refuseExit: typeof exit = (code) => {
    if (!loading || originFile() !== file) return exit.call(process, code);
    throw new Error(`It called process.exit(${code ?? ''})`);
  };
  let stall = () => {};
  const stalled = new Promise<never>((_, reject) => {
    // From a new turn of the event loop, so that the next file can stall too.
    stall = () => void setImmediate(reject, new Error('It awaits a promise that never settles'));
  });
  process.on('beforeExit', stall).exit = refuseExit;
  try {
    return await Promise.race([origins.run(file, load), stalled]);
  } finally {
    loading = false;
    process.off('beforeExit', stall);
    if (process.exit === refuseExit) process.exit = exit;
  }
}
