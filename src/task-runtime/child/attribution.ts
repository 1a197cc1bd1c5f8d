// Tasks share this process, so whatever code prints or breaks is traced to the call of user code that it came from.
import { AsyncLocalStorage, createHook } from 'node:async_hooks';
import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { StringDecoder } from 'node:string_decoder';
import { signalTree } from '../../base/process-tree.js';
import type { Execution } from '../execution.js';
import { MaskedStream } from '../mask.js';
import { Rejection } from '../rejection.js';
import type { Secrets } from '../secrets.js';
import { formatTaskError, toTaskError } from '../task-error.js';
import { report } from './report.js';

export interface Origin {
  job: number;
  execution: Execution;
  /** Timers and sockets keep their origin after its call has ended. */
  ended: boolean;
}

const origins = new AsyncLocalStorage<Origin>();
let running: number | 'leftover' | undefined;

function liveOrigin(): Origin | undefined {
  const origin = origins.getStore();
  return origin?.ended ? undefined : origin;
}

/** Lets the worker know whose code holds the event loop, even if that code never lets go. */
export function reportSwitches(): void {
  const before = () => {
    const origin = origins.getStore();
    const next = origin?.ended ? 'leftover' : origin?.job;
    if (next === undefined || next === running) return;
    running = next;
    report(next === 'leftover' ? { type: next } : { type: 'resumed', job: next });
  };
  createHook({ before }).enable();
}

/** Has the processes that an attempt's own code starts end with it, if it fails. */
export function trackChildren(): void {
  subscribe('child_process', (message) => {
    const { process: child } = message as { process: ChildProcess };
    const execution = liveOrigin()?.execution;
    if (!execution || execution.runsProgram) return;
    execution.onFailure(() => {
      if (child.pid !== undefined && child.exitCode === null && child.signalCode === null) {
        signalTree(child.pid, 'SIGKILL');
        child.kill('SIGKILL');
      }
      // What it left in the background can no longer be told from other tasks' processes, and ends with this one.
      report({ type: 'unsafe' });
    });
  });
}

export function runAs<T>(origin: Origin, code: () => T): T {
  running = origin.job;
  report({ type: 'started', job: origin.job, position: origin.execution.position });
  return origins.run(origin, code);
}

/** `secrets` masks what has no origin. */
export function captureOutput(secrets: () => Secrets): void {
  for (const name of ['stdout', 'stderr'] as const) {
    const decoder = new StringDecoder();
    const stray = new MaskedStream(
      () => (origins.getStore()?.execution.secrets ?? secrets()).mask(),
      (text) => report({ type: 'stray', text }),
    );
    process[name].write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
      const text = typeof chunk === 'string' ? chunk : decoder.write(Buffer.from(chunk));
      const origin = origins.getStore();
      if (origin && !origin.ended) origin.execution.write(text, name);
      else stray.write(text);
      const callback = rest.find((argument) => typeof argument === 'function');
      if (callback) process.nextTick(callback);
      return true;
    };
  }
}

/** Makes what would end the process fail only the task that did it. */
export function containCrashes(secrets: () => Secrets): void {
  function blame(error: Error): void {
    const origin = origins.getStore();
    report({ type: 'unsafe' });
    if (origin && !origin.ended) {
      report({ type: 'crashed', job: origin.job, error: origin.execution.stop(error) });
    } else {
      const text = formatTaskError(toTaskError(error, origin?.execution.secrets ?? secrets()));
      report({ type: 'stray', text: `Outside any running task: ${text}` });
    }
  }

  const unhandled = (name: string, what: string) => (cause: unknown) => {
    const { message } = toTaskError(cause, origins.getStore()?.execution.secrets ?? secrets());
    blame(Object.assign(new Rejection(`${what}: ${message}`, { name }), { cause }));
  };
  process.on('unhandledRejection', unhandled('UnhandledRejection', 'Unhandled rejection'));
  process.on('uncaughtException', unhandled('UncaughtException', 'Uncaught exception'));

  process.exit = (code) => {
    const error = new Error(`The code called process.exit(${code ?? ''}). Return or throw instead.`);
    error.name = 'ProcessExit';
    if (liveOrigin()) blame(error);
    throw error;
  };
}
