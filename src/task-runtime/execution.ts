import type { Plan } from '../protocol/plan.js';
import type { TaskError } from '../protocol/report.js';
import { formatDuration } from '../timetable/duration.js';
import { LONGEST_TIMER } from '../timetable/units.js';
import { isSkip } from '../define/spec/outcomes.js';
import { MaskedStream } from './mask.js';
import { Rejection } from './rejection.js';
import type { Secrets } from './secrets.js';
import { toTaskError } from './task-error.js';
import type { Store } from '../store/store.js';
import type { InstanceOutcome } from '../protocol/work.js';

export const timeoutError = (timeout: number): TaskError => ({
  name: 'TimeoutError',
  message: `The attempt timed out after ${formatDuration(timeout)}.`,
});

/** One call of user code: an attempt, a check of a sensor or a callback. */
export class Execution {
  private readonly controller = new AbortController();
  private readonly streams = new Map<string, MaskedStream>();
  private readonly cleanUps: (() => void)[] = [];
  /** It has come to the program of a task, which sees to its own processes. */
  runsProgram = false;
  /** The instance's `idempotencyKey`, for a program's file, which may never be read. */
  readKey?: () => string;

  constructor(
    readonly host: WorkHost,
    readonly secrets: Secrets,
    readonly position = 0,
  ) {}

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Adds to the log. Each `source` is masked on its own, so that another's write cannot split a secret. */
  write(text: string, source: 'log' | 'stdout' | 'stderr'): void {
    let stream = this.streams.get(source);
    if (!stream) {
      stream = new MaskedStream(this.secrets.mask, (masked) => this.host.log?.(this.position, masked));
      this.streams.set(source, stream);
    }
    stream.write(text);
  }

  /** Aborts the signal, and makes the call fail whatever it goes on to do. The first reason stands, and is returned. */
  stop(reason: unknown): TaskError {
    this.controller.abort(reason);
    return toTaskError(this.signal.reason, this.secrets);
  }

  /** For what must not live on beside a retry. */
  onFailure(cleanUp: () => void): void {
    this.cleanUps.push(cleanUp);
  }

  async run<T>(code: () => Promise<T>, timeout?: number): Promise<T> {
    const { host, controller } = this;
    host.signal?.throwIfAborted();
    const cancel = () => controller.abort(host.signal!.reason);
    host.signal?.addEventListener('abort', cancel);
    try {
      const result = await (host.supervise ? host.supervise(this, code) : this.race(code, timeout));
      this.signal.throwIfAborted();
      return result;
    } catch (error) {
      if (!isSkip(error)) for (const cleanUp of this.cleanUps) cleanUp();
      this.signal.throwIfAborted();
      throw error;
    } finally {
      host.signal?.removeEventListener('abort', cancel);
      for (const stream of this.streams.values()) stream.flush();
    }
  }

  private race<T>(code: () => Promise<T>, timeout = Infinity): Promise<T> {
    const expire = () => this.stop(new Rejection(timeoutError(timeout).message, { name: 'TimeoutError' }));
    const timer = timeout <= LONGEST_TIMER ? setTimeout(expire, timeout) : undefined;
    const began = performance.now();
    return new Promise<T>((resolve, reject) => {
      // A program is stopped within a bounded time, and failing sooner would kill it in its clean-up.
      this.signal.addEventListener('abort', () => this.runsProgram || reject(this.signal.reason));
      code().then(resolve, reject);
    }).finally(() => {
      clearTimeout(timer);
      // Code that never yields keeps the timer from firing.
      if (performance.now() - began > timeout) expire();
    });
  }
}

/** Whoever has user code run: a worker's child process, or `simulate`. A `position` is in the request's `instances`. */
export interface WorkHost {
  store: Store;
  /** The DAG as this host compiled it. With it, work that was planned for other code is refused. */
  plan?: Plan;
  /** The project's folder, which may hold a `.env`. */
  root: string;
  /** Secrets by name, in place of those of the process and of `.env`. */
  secrets?: ReadonlyMap<string, string>;
  /** What programs start from, since tasks that share the process can change its own. Default: those of the process. */
  initial?: { variables: NodeJS.ProcessEnv; folder: string };
  /** Ends the request early. An instance that it interrupts has no outcome. */
  signal?: AbortSignal;
  /** Receives what is logged, with secrets masked. */
  log?(position: number, text: string): void;
  /** Told of each outcome once it is final, in any order. */
  onOutcome?(position: number, outcome: InstanceOutcome): void;
  /**
   * Wraps each call of user code, and must enforce its timeout.
   * Without it, a real timer does, and code that ignores its `signal` is left running.
   */
  supervise?<T>(execution: Execution, run: () => Promise<T>): Promise<T>;
}
