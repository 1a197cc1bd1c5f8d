// Tasks share this process, so whatever code prints or breaks is traced to the call of user code that it came from.
import { AsyncLocalStorage, createHook } from 'node:async_hooks';
import { StringDecoder } from 'node:string_decoder';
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
let running: number | undefined;

function liveOrigin(): Origin | undefined {
  const origin = origins.getStore();
  return origin?.ended ? undefined : origin;
}

const switches = createHook({
  before() {
    const job = liveOrigin()?.job;
    if (job === undefined || job === running) return;
    running = job;
    report({ type: 'resumed', job });
  },
});

/** While this is on, the worker knows whose code holds the event loop, even if that code never lets go. */
export const reportSwitches = (on: boolean): void => void (on ? switches.enable() : switches.disable());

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
