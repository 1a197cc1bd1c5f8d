// What passes between the work activity and the worker that runs user code for it.
import type { Misfit } from '../src/protocol/fit.js';
import type { TaskError } from '../src/protocol/report.js';
import type { AttemptResult, WorkRequest } from '../src/protocol/work.js';

/** How Temporal gave a request to this worker. `signal` aborts when the work must stop. */
export interface Assignment {
  signal: AbortSignal;
  taskQueue: string;
  /** By Temporal's clock. */
  scheduledAt: number;
  /** Rejects unless Temporal takes a heartbeat, and so shows that the work is still this worker's. */
  confirm(): Promise<void>;
  /** Called when the code of the request's last instance begins. */
  onLastStarted?: () => void;
  /** It comes after another task of its line, so it has waited in no queue. */
  follows?: true;
}

/** How a request ends once the worker has done all that it can. `stopped` is by its signal. */
export type WorkEnding =
  | { type: 'done'; result?: unknown }
  | { type: 'failed' | 'threw'; error: TaskError }
  | { type: 'unknown'; message: string; misfit?: Misfit }
  | { type: 'lost'; message: string }
  | { type: 'stopped' };

/** A request that the worker has taken on. Only an attempt has `progress`. */
export interface StartedWork {
  ending: Promise<WorkEnding>;
  progress?: { heartbeat(): AttemptResult; result(): AttemptResult };
}

export type StartWork = (request: WorkRequest, assignment: Assignment) => StartedWork;
