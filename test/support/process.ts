import { execFileSync, spawn } from 'node:child_process';
import { guardTree } from '../../src/base/process-tree.js';
import { cleanUpLater } from './cleanup.js';

export interface ProcessOptions {
  cwd?: string;
  /** Added to this process's variables; `undefined` removes one. */
  env?: Record<string, string | undefined>;
  /** Keeps its stdin open for `type`. */
  interactive?: boolean;
}

/** The developer's own Temporal and tempodag settings must not reach a test. */
const ambient = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => name === 'TEMPODAG_TEMPORAL_BIN' || !/^(TEMPORAL_|TEMPODAG_|OPENLINEAGE_|FORCE_COLOR)/.test(name),
  ),
);

export type TestProcess = ReturnType<typeof startProcess>;

/** Starts a program in a process group of its own, which is killed at clean-up. */
export function startProcess(program: string, args: string[], { cwd, env, interactive }: ProcessOptions = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...ambient, NO_COLOR: '1', ...env },
    stdio: 'pipe',
    detached: true,
  });
  if (!interactive) child.stdin.end();
  /** `all` is both streams, as a terminal would show them. */
  const output = { stdout: '', stderr: '', all: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
      output.all += text;
    });
  }
  const exited = new Promise<number | null>((resolve, reject) => child.on('exit', resolve).on('error', reject));
  const closed = new Promise((resolve) => child.on('close', resolve));
  const signalGroup = (signal: NodeJS.Signals) => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, signal);
    return exited;
  };
  let guarded = false;
  cleanUpLater(() => child.pid && signalGroup('SIGKILL'));

  return {
    pid: child.pid!,
    /** What it has printed so far. */
    output,
    /** Resolves once it has ended and all its output is in. */
    result: async () => ({ code: await exited, ...(await closed.then(() => output)) }),
    /** Signals this process alone, and resolves to its exit code once it has ended. */
    kill: (signal: NodeJS.Signals = 'SIGKILL') => (child.kill(signal), exited),
    type: (text: string) => child.stdin.write(text),
    /** Ctrl-C, which a terminal sends to the whole group. */
    interrupt: () => signalGroup('SIGINT'),
    /** Resolves once its output matches, and rejects with that output if it ends first. */
    waitFor: (pattern: RegExp) =>
      new Promise<RegExpMatchArray>((resolve, reject) => {
        // A process that is waited on like this would run for ever if the test runner were killed.
        if (!guarded) void exited.then(guardTree(child.pid!));
        guarded = true;
        const check = () => {
          const match = output.all.match(pattern);
          if (!match) return;
          child.stdout.off('data', check);
          child.stderr.off('data', check);
          resolve(match);
        };
        child.stdout.on('data', check);
        child.stderr.on('data', check);
        check();
        closed.then(() => reject(new Error(`It ended without printing ${pattern}:\n${output.all}`)));
      }),
  };
}

/** Runs a program to its end. A failure is a `code`, not a rejection. */
export const runProcess = (program: string, args: string[], options?: ProcessOptions) =>
  startProcess(program, args, options).result();

/** Every live process, as `[pid, parent]`. One that has ended but was not collected does not count. */
function processTable() {
  const lines = execFileSync('ps', ['-eo', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return lines.filter((line) => !line.includes('Z')).map((line) => line.trim().split(/\s+/).map(Number));
}

export const isAlive = (pid: number) => processTable().some(([id]) => id === pid);

/** The ids of a process's children, their children, and so on. */
export function descendantsOf(pid: number, table = processTable()): number[] {
  return table.filter(([, parent]) => parent === pid).flatMap(([id]) => [id, ...descendantsOf(id, table)]);
}
