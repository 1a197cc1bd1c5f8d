import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { guardTree, HAS_SESSIONS, signalTree } from '../base/process-tree.js';

/** From SIGTERM to SIGKILL. The worker waits longer than this before it kills the task's process. */
const TERM_GRACE_MS = 2000;
/** A daemon that the program left behind may hold its pipes open for ever. */
const PIPE_GRACE_MS = 500;

interface Program {
  /** The program, then its arguments. */
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
  signal: AbortSignal;
  onOutput(text: string, stream: 'stdout' | 'stderr'): void;
  /** Is given the means to end what the program leaves in the background. */
  onFailure(cleanUp: () => void): void;
}

async function atMost(milliseconds: number, event: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([event, new Promise((resolve) => (timer = setTimeout(resolve, milliseconds)))]);
  clearTimeout(timer);
}

/** Runs a program to its end. Its whole process tree ends if `signal` aborts or this process dies. */
export async function runProgram({ command, env, cwd, signal, onOutput, onFailure }: Program) {
  signal.throwIfAborted();
  const [file, ...args] = command;
  const child = spawn(file!, args, {
    env,
    cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: HAS_SESSIONS,
  });
  const { pid } = child;
  if (pid === undefined) throw ((await once(child, 'error')) as [Error])[0];

  const release = guardTree(pid);
  onFailure(() => signalTree(pid, 'SIGKILL'));
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => onOutput(text, name));
  }
  const closed = once(child, 'close');
  const exited = once(child, 'exit');
  await Promise.race([exited, once(signal, 'abort')]);
  if (signal.aborted) {
    const relatives = signalTree(pid, 'SIGTERM');
    await atMost(TERM_GRACE_MS, closed);
    signalTree(pid, 'SIGKILL', relatives);
    await exited;
  }
  await atMost(PIPE_GRACE_MS, closed);
  // If the event loop was held up, the timer fired with output still unread.
  await nextTurn();
  for (const stream of [child.stdout, child.stderr]) stream.removeAllListeners('data').resume();
  release();
  return { code: child.exitCode, signal: child.signalCode };
}
