import { type ChildProcess as NodeProcess, fork } from 'node:child_process';
import type { Readable } from 'node:stream';
import { smallHeapArguments } from '../base/heap.js';
import { packagePath } from '../base/package-path.js';
import { guardTree, HAS_SESSIONS, signalTree } from '../base/process-tree.js';
import { type ChildConfig, type Command, type Report, REPORT_FD } from '../task-runtime/child/messages.js';

const STDERR_TAIL_LENGTH = 16_000;
/** How long a process that escaped the tree may hold a dead child's pipes open. */
const PIPE_GRACE_MS = 1000;

export interface Exit {
  /** Such as `was killed by SIGKILL`. */
  description: string;
  /** Nothing that the child did can have ended it this way. */
  fromOutside: boolean;
  outOfMemory?: true;
}

interface Listener {
  onReport(report: Report): void;
  /** Written past `process.stdout`, by native code or by a program that inherited it. */
  onRawOutput(text: string): void;
  /** Comes after all reports. */
  onExit(exit: Exit): void;
}

function describeExit({ exitCode, signalCode }: NodeProcess, stderr: string): Exit {
  if (/FATAL ERROR: .*out of memory|Fatal (JavaScript|process) out of memory/i.test(stderr)) {
    const fix = 'Use less, or raise --max-old-space-size in NODE_OPTIONS';
    return {
      description: `ran out of memory (JavaScript heap out of memory). ${fix}`,
      fromOutside: false,
      outOfMemory: true,
    };
  }
  if (!signalCode) return { description: `exited with status ${exitCode}`, fromOutside: false };
  const fromOutside = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT'].includes(signalCode);
  const hint = signalCode === 'SIGKILL' ? ', which is also how the system ends one when memory runs out' : '';
  return { description: `${fromOutside ? 'was killed by' : 'crashed with'} ${signalCode}${hint}`, fromOutside };
}

/** Called during or just after one round of the event loop's reads, it waits out the whole of the next. */
export const afterNextReads = (then: () => void): void => void setImmediate(() => setImmediate(then));

/** The pipes to one child. It has a session of its own, so Ctrl-C reaches only the worker. */
export class ChildProcess {
  private readonly process: NodeProcess;
  private partial = '';
  /** Reports that have been read and not yet handed over, by read. */
  private readonly inbox: string[][] = [];

  constructor(
    config: ChildConfig,
    private readonly listener: Listener,
  ) {
    const child = fork(packagePath('dist/src/task-runtime/child/main.js'), [JSON.stringify(config)], {
      stdio: ['ignore', 'pipe', 'pipe', 'ipc', 'pipe'],
      execArgv: smallHeapArguments('tasks'),
      detached: HAS_SESSIONS,
    });
    this.process = child;
    if (child.pid === undefined) {
      child.once('error', ({ message }) => listener.onExit({ description: `failed: ${message}`, fromOutside: true }));
      return;
    }

    let stderr = '';
    child.stdout!.setEncoding('utf8').on('data', listener.onRawOutput);
    child.stderr!.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-STDERR_TAIL_LENGTH);
      listener.onRawOutput(text);
    });
    (child.stdio[REPORT_FD] as Readable)
      .setEncoding('utf8')
      .on('data', (text: string) => this.collect(text))
      .on('error', () => {});

    const endGuard = guardTree(child.pid);
    child.once('exit', () => {
      signalTree(child.pid!, 'SIGKILL');
      endGuard();
      const timer = setTimeout(() => child.stdio.forEach((pipe) => pipe?.destroy()), PIPE_GRACE_MS);
      child.once('close', () => clearTimeout(timer));
    });
    child.once('close', () => {
      while (this.inbox.length > 0) this.deliver();
      listener.onExit(describeExit(child, stderr));
    });
  }

  /** A failure to send means that it has died, which `onExit` tells. */
  readonly send = (command: Command): void => void this.process.send(command, () => {});

  kill(): void {
    const { pid, exitCode, signalCode } = this.process;
    if (pid !== undefined && exitCode === null && signalCode === null) signalTree(pid, 'SIGKILL');
  }

  private collect(text: string): void {
    const lines = text.split('\n');
    lines[0] = this.partial + lines[0]!;
    this.partial = lines.pop()!;
    this.inbox.push(lines);
    // Raw output must come before the result that followed it, and this round of reads may have passed its pipe.
    afterNextReads(() => this.deliver());
  }

  private deliver(): void {
    for (const line of this.inbox.shift() ?? []) this.listener.onReport(JSON.parse(line) as Report);
  }
}
