// What passes between the engine and whatever drives it.
import type { Observation } from '../../protocol/observation.js';
import type { Claim, Grant, PoolSize } from '../../protocol/pool.js';
import type { AssetEvent, Decision, TaskError } from '../../protocol/report.js';
import type { EarlierPass, OrdersMessage, Release, RunProgress, Watch } from '../../protocol/run.js';
import type { AttemptResult, CallbackRequest, KeysResult, Passed, WorkRequest } from '../../protocol/work.js';
import type { Redelivery } from '../../protocol/call.js';
import type { Input } from '../../protocol/value.js';
import type { ExternalCall, Returned } from '../../protocol/external.js';

/** One activity to run. Each must be answered by one `settled` event, also after an `abort`. */
export interface Work {
  id: number;
  /** What Temporal's UI shows: the task's id or the callback's name. */
  label: string;
  /** The items in it, such as `match[acme]`. */
  summary?: string;
  queue: string;
  /** Only workers of this build may take it. */
  build?: string;
  /** A worker has handed this task back, so the one that runs the workflow should not be preferred. */
  refused?: true;
  /** If no worker has taken it up within this many milliseconds, it ends as `untaken`. */
  takeWithin?: number;
  request: WorkRequest;
}

/** Which workers may take a piece of work. */
export type Route = Pick<Work, 'queue' | 'build'>;

/** How a piece of work ended. For an attempt, `result` holds the outcomes so far, whatever the ending. */
export interface Settlement {
  result?: AttemptResult | KeysResult;
  /**
   * Why it stopped short: its process was lost, it was handed back or aborted, or it threw this error.
   * `unheard` is a loss before the first heartbeat, so the worker may have been gone before it was given the work.
   */
  stopped?: 'lost' | 'unheard' | 'unknown_task' | 'draining' | 'aborted' | 'untaken' | TaskError;
}

/** Asks for a task's output in an earlier date's record. */
export interface PreviousQuestion {
  token: string;
  stamp: number;
  found: EarlierPass;
  task: string;
}

export interface PreviousRead extends PreviousQuestion {
  /** `none`: it gave none there. `open`: it is running again. `absent`: that run was made before the task was. `gone`: so is its record. */
  output: Input | 'none' | 'open' | 'absent' | 'gone';
}

export type RunEvent =
  | ({ type: 'previous_read' } & PreviousRead)
  | ({ type: 'settled'; id: number } & Settlement)
  /** The job goes on, and no further task joins its line. */
  | { type: 'line_closed'; id: number; passed?: Passed[] }
  /** With no `returned`, the call was aborted. */
  | { type: 'returned'; id: number; returned?: Returned }
  /** The time that `nextWake` gave has come. */
  | { type: 'woke' }
  | { type: 'cancelled' }
  | { type: 'build_missing'; build: string }
  | { type: 'decided'; task: string; decision: Decision }
  | { type: 'released'; releases: Release[] }
  /** The DAG that held this watch was deleted, and may be deployed again. */
  | { type: 'upstream_deleted'; token: string }
  /** Temporal has put the run back to this point, so what it sent afterwards is unknown to it. */
  | { type: 'reset' }
  /** A worker has answered a `probe`. */
  | { type: 'served'; route: Route }
  | ({ type: 'granted' } & Omit<Grant, 'chain'>)
  | ({ type: 'orders' } & OrdersMessage);

/** A cancel keeps its place among the orders, since a run that is ending takes none. */
export type HeldRequest = Extract<RunEvent, { type: 'orders' | 'cancelled' }>;

/** A standalone run gives only `abort` and `observe`. */
export type Command =
  | { type: 'abort'; id: number }
  /** Answer with `line_closed` or `settled`. The task that is running goes on. */
  | { type: 'close_line'; id: number }
  | { type: 'observe'; observation: Observation }
  /** Answer with one `returned`, also after an `abort`. Until then the run must not continue as new. */
  | { type: 'external'; id: number; call: ExternalCall }
  /** Answer with `served` once a worker is there. Nothing need wait for that. */
  | { type: 'probe'; route: Route }
  | { type: 'progress'; progress: RunProgress }
  | { type: 'watch'; dagId: string; watch: Watch }
  | { type: 'unwatch'; dagId: string; token: string }
  /** Answer with `previous_read`. */
  | ({ type: 'read_previous' } & PreviousQuestion)
  /** An alert that was not delivered is retried outside the run. */
  | { type: 'redeliver'; request: CallbackRequest; tried: Redelivery }
  | { type: 'announce'; event: AssetEvent }
  /** All that the run now holds and asks of a pool. With `handedOn`, it has only passed its slots from task to task. */
  | { type: 'claim'; pool: string; size: PoolSize; claims: Claim[]; more: number; handedOn?: true };

/** Ready work of one sort, which a driver may hold back. */
export interface LaneKind {
  queue: string;
  /** It is the checks of sensors, which are short. */
  checks: boolean;
  /** It leads to calls to another application. */
  external?: true;
}
