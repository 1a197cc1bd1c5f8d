// What passes between workflows and the one activity that runs user code.
// The activity's type is only a label, such as the task's id; `type` in the request says what to do.
import type { Json } from '../base/json.js';
import type { Expectation, Misfit } from './fit.js';
import type { DagCallback, TaskCallback } from './plan.js';
import type { Alert, AssetEvent, TaskError, TaskState } from './report.js';
import type { RunIdentity } from './run.js';
import type { Input, Value } from './value.js';
import type { Basis, Identity } from './identity.js';
import type { Returned } from './external.js';

export type WorkRequest = AttemptRequest | KeysRequest | CallbackRequest | ParamsRequest | OutputRequest;

/** One attempt of a task, one check of a sensor, or one attempt each of several items of a mapped task. */
export interface AttemptRequest {
  type: 'attempt';
  run: RunIdentity;
  /** Together these are unique in the run. */
  pass: number;
  job: number;
  taskId: string;
  expects?: Expectation;
  /** The inputs that all instances share. One whose producer gave no output is `{}`. */
  inputs: Record<string, Input>;
  parents: Record<string, TaskState>;
  params?: Json;
  assetEvents?: AssetEvent[];
  instances: InstanceRequest[];
  /** What gives the items their identities, if some of it is in the store. */
  basis?: Basis;
  /** Milliseconds, for each instance. The worker enforces it. */
  timeout?: number;
  /** An output whose JSON is longer than this many bytes goes to the store. */
  inlineLimit: number;
  /** How many bytes of outcomes a heartbeat may carry. */
  heartbeatBytes?: number;
  /** Its claim on a pool with a rate, which must be told when the code begins. */
  rated?: { pool: string; since: number };
  /** In a process of its own: the task has `isolate`, or has lost a process before. */
  isolate?: true;
  /** The tasks that may follow it in the same activity, each once the one before has succeeded. */
  line?: Follower[];
}

/** What a task in a line does not share with the first. Its parent's output is still missing from `inputs`. */
export interface Follower extends Pick<AttemptRequest, 'taskId' | 'inputs' | 'timeout' | 'inlineLimit'> {
  wiring: string;
  attempt: number;
}

/** A task of a line that succeeded, and let the next one begin. */
export interface Passed {
  outcome: InstanceOutcome;
  version?: string;
}

export interface InstanceRequest {
  attempt: number;
  /** The rerun in which this attempt began, and so that of its log, if the run has had another since. */
  rerun?: number;
  /** The job in which it began, if it may have run since it was last rerun. It names what `saveProgress` saved. */
  firstJob?: number;
  /** Its last job lost its worker. */
  restarted?: true;
  /** For a `workflow` or `activity` task whose call has ended. The worker makes the attempt's outcome of this. */
  returned?: Returned;
  item?: {
    index: number;
    key: string;
    /** With neither this nor the request's `basis`, its idempotency key follows `key`. */
    identity?: Identity;
    /** The elements from `each`. */
    inputs: Record<string, Input>;
    /** The states of parents that are judged item by item. */
    parents?: Record<string, TaskState>;
  };
}

/** What an attempt said with `metric`, `warn` and `unchanged`. */
export interface Findings {
  metrics?: Record<string, number>;
  warnings?: string[];
  unchanged?: true;
  /** It read its `idempotencyKey`. */
  usedKey?: true;
}

export type InstanceOutcome = { startedAt: number; endedAt: number; findings?: Findings } &
  /** `conversion` is as in `Origin`. */
  (
    | { state: 'success'; output: Value; conversion?: string }
    | { state: 'skipped'; reason: string }
    | { state: 'failed'; error: TaskError; retryable: boolean }
    /** It called `retryAfter`, with this many milliseconds. */
    | { state: 'postponed'; pause: number }
    /** A sensor's check found nothing. */
    | { state: 'not_yet' }
    /** A `workflow` or `activity` task has worked out its arguments, and the run makes the call. */
    | { state: 'prepared'; args: Json[] }
  );

/**
 * The outcomes of the first instances, in order: all of them when the activity completes. It is also the detail of
 * each heartbeat, and of each failure below, so that what a batch has finished is not done again.
 */
export interface AttemptResult {
  outcomes: InstanceOutcome[];
  /** Of the code that the worker has for the DAG. */
  version?: string;
  /** Why the worker hands the job back, if it has the DAG. */
  misfit?: Misfit;
  /** The first tasks of a line. The other fields are then about the task after those. */
  passed?: Passed[];
  /** The line is closed while a task of it goes on. This worker has kept that task, and waits for a `rejoin`. */
  keptBy?: string;
}

/** The types of `ApplicationFailure` that the activity throws, each with an `AttemptResult` as its first detail. */
export const WORK_FAILURES = {
  /** The only instance failed. It is thrown so that Temporal's UI shows a failed activity. */
  failed: 'TaskFailed',
  /** This worker has no code that fits the job. Free of charge. */
  unknownTask: 'UnknownTask',
  /** This worker is shutting down. Free of charge. */
  draining: 'WorkerDraining',
  /** Something outside the task killed its process. It counts like a heartbeat timeout. */
  lost: 'ProcessLost',
} as const;

/**
 * The worker heartbeats every few seconds at most for each request. For 10 s after a worker has died, Temporal still holds its
 * workflows' tasks for it, so a shorter timeout would reach the run later.
 */
export const HEARTBEAT_TIMEOUT_MS = 11_500;

/** Evaluates the `key` of the task's `each` source at position `source`, for every element of `list`. */
export interface KeysRequest {
  type: 'keys';
  dagId: string;
  taskId: string;
  expects?: Expectation;
  source: number;
  list: Input;
}
export type KeysResult = { keys: string[] } | { error: TaskError };

/** Calls a callback once. It throws if the callback does, and the caller retries. */
export interface CallbackRequest {
  type: 'callback';
  callback: { name: DagCallback } | { name: TaskCallback; taskId: string };
  /** The worker adds the link. */
  alert: Omit<Alert, 'link'>;
}

/** Checks params against every schema that the DAG's tasks give them. */
export interface ParamsRequest {
  type: 'params';
  dagId: string;
  params: Json;
}
export interface ParamsResult {
  faults: string[];
}

/** Checks the output that a person gave with a mark, as the task's own would be. */
export interface OutputRequest {
  type: 'output';
  dagId: string;
  taskId: string;
  output: Value;
  /** It is a list of the outputs of the task's items. */
  perItem: boolean;
}
/** The output as the task's schema leaves it. */
export type OutputResult = { output: { json?: Json } } | { fault: string };
