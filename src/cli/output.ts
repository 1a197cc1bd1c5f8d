// Results go to stdout; progress, warnings and errors go to stderr.
import { jsonChunks } from '../base/json-chunks.js';
import { colors, plainLines } from './format/text.js';

const writeOut = process.stdout.write.bind(process.stdout);
const writeErr = process.stderr.write.bind(process.stderr);

const reader = new AbortController();
/** Aborts when nobody reads stdout any more, as after `| head`. That is not an error. */
export const stdoutClosed: AbortSignal = reader.signal;
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (stdoutClosed.aborted) return;
  reader.abort();
  if (error.code === 'EPIPE' || error.code === 'EIO') return;
  complain(`Cannot write the output: ${error.message}`);
  process.exitCode = 1;
});
process.stderr.on('error', () => {});

/** Keeps stdout for `write`: what a DAG file prints as it loads goes to stderr instead. */
export function reserveStdout(): void {
  process.stdout.write = writeErr;
}

export const write = (text: string): void => void writeOut(text);
export const print = (text: string): void => write(`${text}\n`);
export const note = (text: string): void => void writeErr(`${plainLines(text)}\n`);
export const warn = (text: string): void => void writeErr(`${colors.yellow('warning:')} ${plainLines(text)}\n`);
export const complain = (text: string): void => void writeErr(`${colors.red('error:')} ${plainLines(text)}\n`);

/** Prints a command's result, as JSON or for a person. */
export function report<Result>({ json }: { json?: boolean }, result: Result, format: (result: Result) => string): void {
  const text = json ? JSON.stringify(result, null, 2) : format(result);
  if (text) print(text);
}

/** Prints a result whose lists may be too long to hold, no faster than it is read. */
export async function printJson(result: object): Promise<void> {
  for await (const chunk of jsonChunks(result, 2)) {
    if (stdoutClosed.aborted) return;
    await new Promise((resolve) => writeOut(chunk, resolve));
  }
  write('\n');
}

/** `process.exit` drops whatever a slow pipe has not taken yet. */
export async function flush(): Promise<void> {
  for (const writeTo of [writeOut, writeErr]) await new Promise((resolve) => writeTo('', resolve));
}
