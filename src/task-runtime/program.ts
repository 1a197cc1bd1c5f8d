import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { guardTree, HAS_SESSIONS, signalTree } from '../base/process-tree.js';
import type { Execution } from './execution.js';
import { LastLine } from './last-line.js';
import { MaskedStream } from './mask.js';
import type { Secrets } from './secrets.js';

/** From asking it to stop to SIGKILL. The worker waits longer than this before it kills the task's process. */
const STOP_GRACE_MS = 2000;
/** What follows its exit with no pause is still its own, as when it passes through a `tee`. */
const OWN_OUTPUT = { pauseMs: 50, mostMs: 2000 };
/** A daemon that the program left behind may hold its pipes open for ever. */
const PIPE_GRACE_MS = 500;
const TAIL = { length: 2000, lines: 10 };

/** How a shell reports a program that SIGPIPE ended. */
const BROKEN_PIPE = 141;
const BROKEN_PIPE_HINT =
  '. A program was still writing to a pipe when its reader stopped, as `head` and `grep -q` do. ' +
  'Use a reader that takes all of its input, such as `sed -n 1p`, or write to a file first';

interface Program {
  /** The program, then its arguments. */
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
  /** What asks it to stop. Default SIGTERM. */
  stopSignal?: NodeJS.Signals;
  /** Answers each line that it writes to descriptor 3. */
  onMessage?(line: string): Promise<string>;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Of stdout. Undefined if something went on printing there, so that its own cannot be told. */
  lastLine: Buffer | undefined;
  /** The last lines, masked. */
  stdout: string;
  stderr: string;
}

/** The end of a sentence about a program that failed. */
export function describeExit({ code, signal, stderr }: Exit): string {
  const hint = code === BROKEN_PIPE ? BROKEN_PIPE_HINT : '';
  return `${signal ? `was ended by ${signal}` : `exited with status ${code}${hint}`}${stderr ? `: ${stderr}` : '.'}`;
}

async function atMost(milliseconds: number, event: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([event, new Promise((resolve) => (timer = setTimeout(resolve, milliseconds)))]);
  clearTimeout(timer);
  // If the event loop was held up, the timer fired with output still unread.
  await nextTurn();
}

function tailOf({ mask }: Secrets) {
  let tail = '';
  const stream = new MaskedStream(mask, (text) => (tail = (tail + text).slice(-TAIL.length)));
  return {
    write: (text: string) => stream.write(text),
    read(): string {
      stream.flush();
      return tail.trim().split(/\r?\n/).slice(-TAIL.lines).join('\n');
    },
  };
}

function answerMessages(channel: Duplex, onMessage: NonNullable<Program['onMessage']>): void {
  // An error here means that the program has ended, which its exit tells.
  createInterface(channel)
    .on('line', (line) => void onMessage(line).then((answer) => channel.write(`${answer}\n`)))
    .on('error', () => {});
  channel.on('error', () => {});
}

/** Runs a program to its end, and logs what it prints. Its whole process tree ends if the attempt fails or this process dies. */
export async function runProgram(execution: Execution, program: Program): Promise<Exit> {
  const { command, env, cwd, stopSignal = 'SIGTERM', onMessage } = program;
  const { signal, secrets } = execution;
  signal.throwIfAborted();
  execution.runsProgram = true;
  const [file, ...args] = command;
  const stdio = ['ignore', 'pipe', 'pipe', onMessage ? 'pipe' : 'ignore'] as const;
  const child = spawn(file!, args, { env, cwd, stdio: [...stdio], detached: HAS_SESSIONS });
  const { pid } = child;
  if (pid === undefined) throw ((await once(child, 'error')) as [Error])[0];

  const release = guardTree(pid);
  execution.onFailure(() => signalTree(pid, 'SIGKILL'));
  if (onMessage) answerMessages(child.stdio[3] as Duplex, onMessage);
  const lastLine = new LastLine();
  let isPrinting: boolean;
  const tails = { stdout: tailOf(secrets), stderr: tailOf(secrets) };
  for (const name of ['stdout', 'stderr'] as const) {
    const decoder = new StringDecoder();
    child[name]!.on('data', (data: Buffer) => {
      const text = decoder.write(data);
      execution.write(text, name);
      tails[name].write(text);
      if (name !== 'stdout') return;
      lastLine.write(data);
      isPrinting = true;
    });
  }

  const closed = once(child, 'close');
  const exited = once(child, 'exit');
  await Promise.race([exited, once(signal, 'abort')]);
  if (signal.aborted) {
    const relatives = signalTree(pid, stopSignal);
    await atMost(STOP_GRACE_MS, closed);
    signalTree(pid, 'SIGKILL', relatives);
    await exited;
  }
  const until = Date.now() + OWN_OUTPUT.mostMs;
  do {
    isPrinting = false;
    await atMost(OWN_OUTPUT.pauseMs, closed);
  } while (isPrinting && Date.now() < until);
  const ownLine = isPrinting && !child.stdout!.readableEnded ? undefined : lastLine.bytes;
  await atMost(PIPE_GRACE_MS, closed);
  for (const stream of [child.stdout!, child.stderr!]) stream.removeAllListeners('data').resume();
  release();
  return {
    code: child.exitCode,
    signal: child.signalCode,
    lastLine: ownLine,
    stdout: tails.stdout.read(),
    stderr: tails.stderr.read(),
  };
}
