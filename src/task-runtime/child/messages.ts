// What a worker and its child processes say to each other. A job is one request, placed in one child.
import type { WorkResult } from '../work.js';
import type { ErrorCode } from '../../base/errors.js';
import type { TaskError } from '../../protocol/report.js';
import type { InstanceOutcome, WorkRequest } from '../../protocol/work.js';
import type { Loaded } from '../../define/load/load.js';
import type { Misfit } from '../../protocol/fit.js';
import type { Fault } from '../../protocol/fault.js';

/** A child writes here synchronously, so what it said before it began to spin or died has always been sent. */
export const REPORT_FD = 4;

/** Milliseconds on a clock that all processes of a machine share, and that nobody sets. */
export const steadyNow = (): number => Number(process.hrtime.bigint() / 1_000_000n);

export interface ChildConfig {
  path: string;
  root: string;
  store: string;
  /** Set if the worker is told of edits and reloads. If not, it serves the files as they were at `startedAt`. */
  watched: boolean;
  startedAt: number;
}

/** What the DAG files hold. */
export interface Catalog {
  dagIds: string[];
  queues: string[];
  secretNames: string[];
  faults: Fault[];
  /** A digest of each DAG's files, in the order of `dagIds`. */
  revisions: string[];
  /** Each DAG's version, in that order too. */
  versions: string[];
  /** Only for a worker that is `watched`. */
  definitions?: Loaded;
}

export type Command =
  /** After `startBy` the child must decline, since the worker may have placed the request elsewhere. */
  | {
      type: 'run';
      job: number;
      request: WorkRequest;
      namespaceId: string;
      revision?: string;
      startBy: number;
      permitUntil: number;
    }
  /** The answer to `expired`. It may have expired too. */
  | { type: 'permit'; job: number; until: number }
  | { type: 'timeout'; job: number; position: number; error: TaskError }
  | { type: 'cancel'; job: number }
  | { type: 'ping' };

export type JobReport = { job: number } & (
  | { type: 'accepted' }
  | { type: 'declined' }
  /** Its permit has run out, and it begins no code until it has a new one. */
  | { type: 'expired' }
  | { type: 'started'; position: number }
  /** The job's code has the event loop. */
  | { type: 'resumed' }
  | { type: 'log'; position: number; text: string }
  /** Its code did what would have ended an ordinary process, and has been told to stop. */
  | { type: 'crashed'; error: TaskError }
  | { type: 'ended' }
  | { type: 'outcome'; position: number; outcome: InstanceOutcome }
  | { type: 'done'; result?: WorkResult }
  | { type: 'threw'; error: TaskError }
  | { type: 'unknown'; message: string; misfit?: Misfit }
);

export type Report =
  | JobReport
  | { type: 'loaded'; catalog: Catalog }
  | { type: 'unloadable'; code: ErrorCode; message: string }
  /** Output or an error that belongs to no running task. */
  | { type: 'stray'; text: string }
  /** The process may be in a bad state, and should take no more work. */
  | { type: 'unsafe' }
  /** A timer or socket of a call that has ended has the event loop. */
  | { type: 'leftover' }
  | { type: 'pong' };

export const dagIdOf = (request: WorkRequest): string =>
  request.type === 'attempt' ? request.run.dagId : request.type === 'callback' ? request.alert.dagId : request.dagId;
