// The top level of a user's file runs in this process, which it must neither end nor leave hanging in silence.
import { AsyncLocalStorage } from 'node:async_hooks';

/** The next file does not wait longer for one, so files that hang on the same thing reach their limits together. */
const MOVE_ON_AFTER_S = 2;
const LIMIT_S = 20;

const origins = new AsyncLocalStorage<string>();

/** The file whose top level started the code that is running now, such as a timer or a connection. */
export const originFile = (): string | undefined => origins.getStore();

/** Loads the files in turn. One fails if it calls `process.exit`, or waits too long or for what can no longer come. */
export async function loadContained<Result>(
  files: string[],
  load: (file: string) => Promise<Result>,
): Promise<PromiseSettledResult<Result>[]> {
  const loading = new Map<string | undefined, (error: Error) => void>();
  const exit = process.exit;
  const refuseExit: typeof exit = (code) => {
    if (!loading.has(originFile())) return exit.call(process, code);
    throw new Error(`It called process.exit(${code ?? ''})`);
  };
  // From a new turn of the event loop, so that the next file can stall too.
  const stall = () =>
    loading.forEach((fail) => setImmediate(fail, new Error('It awaits a promise that never settles')));

  async function loadOne(file: string, moveOn: () => void): Promise<Result> {
    const failed = new Promise<never>((_, reject) => loading.set(file, reject));
    // Counted, so that time in which the process was busy or frozen is not taken for waiting.
    let seconds = 0;
    const clock = setInterval(() => {
      if (++seconds === MOVE_ON_AFTER_S) moveOn();
      if (seconds === LIMIT_S) loading.get(file)!(new Error(`It still awaits something after ${LIMIT_S} seconds`));
    }, 1000).unref();
    try {
      return await Promise.race([origins.run(file, load, file), failed]);
    } finally {
      clearInterval(clock);
      loading.delete(file);
      moveOn();
    }
  }

  process.on('beforeExit', stall).exit = refuseExit;
  const results: Promise<PromiseSettledResult<Result>[]>[] = [];
  for (const file of files)
    await new Promise<void>((moveOn) => results.push(Promise.allSettled([loadOne(file, moveOn)])));
  const settled = (await Promise.all(results)).flat();
  process.off('beforeExit', stall);
  if (process.exit === refuseExit) process.exit = exit;
  return settled;
}
