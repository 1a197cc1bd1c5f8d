// What is stored of a run. Times are epoch milliseconds. A field is left out when it is empty or false.
import type { DagCallback, TaskCallback } from '../../protocol/plan.js';
import type { Misfit, Origin } from '../../protocol/fit.js';
import type { ExternalRef, Returned } from '../../protocol/external.js';
import type { ItemList } from '../../protocol/identity.js';
import type { Decision, RunOutcome, TaskError, TaskState } from '../../protocol/report.js';
import type { RunStart } from '../../protocol/run.js';
import type { Input, Value } from '../../protocol/value.js';
import type { Findings } from '../../protocol/work.js';
import type { LeftBehind, Subject } from '../../protocol/reads.js';

/** One pass of a run, with the reruns and marks that reached it while it was open. */
export interface PassState<Item = Instance> extends Omit<RunStart, 'orders' | 'only' | 'cancelled' | 'asked'> {
  /** The `rerun` that it started with. */
  pass: number;
  /** Earlier reruns began under format 1, which kept logs elsewhere. */
  firstFormat2Rerun: number;
  startedAt: number;
  /** When the run's `timeout` is reached. */
  deadline?: number;
  /** Why it is ending before its tasks have. */
  halt?: 'cancelled' | 'timeout' | 'marked';
  marked?: { as: 'success' | 'failed'; decision: Decision };
  outcome?: RunOutcome;
  endedAt?: number;
  /** Why it did not succeed, when no task failed. */
  error?: string;
  /** The earlier pass's outcome, if this one only marks tasks. */
  alerted?: RunOutcome;
  /** When that pass ran. They are the run's times for as long as this one has run nothing. */
  ranBefore?: { startedAt: number; endedAt: number };
  /** What reruns have replaced while it was open, oldest first. */
  replaced?: Replaced[];
  /** Only in a record that was made from one of those. */
  replacedAt?: number;
  /** In this pass, an attempt has begun, and a task that fails the run has failed other than by a mark. */
  attempted?: true;
  newFailure?: true;
  /** In this pass, an attempt has called `warn`. */
  warned?: true;
  /** Inputs given by hand, in place of parents' outputs. */
  given?: Record<string, Value>;
  /** Nothing but its past holds it up. */
  stalled?: true;
  /** As in `RunProgress`. */
  idle?: true;
  lent?: 'out' | 'wanted';
  writes?: Record<Subject, number>;
  applied: number;
  serial: number;
  /** The last number given to a job, watch or call. */
  counter: number;
  /** In the order of `plan.tasks`. */
  tasks: TaskRecord<Item>[];
  jobs: Record<number, Job>;
  calls: Record<number, Call>;
  /** How many of its tasks' alerts it has handed on to be retried. */
  redeliveries?: number;
}

export interface Replaced {
  rerun: number;
  /** When the next rerun came. */
  at: number;
  /** The Plan and the tasks of its record, as JSON. */
  text: string;
}

/** A stretch for which an attempt ran, before it had to start again. */
export interface Interruption {
  cause: 'lost' | 'postponed';
  startedAt: number;
  endedAt: number;
}

/** A task, or one item of a mapped task. */
export type Instance = Attempts & Phase;

interface Attempts {
  /** Attempts that are over. */
  past?: Attempt[];
  /** There is an attempt after those, which the next six fields describe. */
  tried?: true;
  rerun?: number;
  version?: string;
  queuedAt?: number;
  startedAt?: number;
  endedAt?: number;
  error?: TaskError;
  findings?: Findings;
  /** The latest few of this attempt. An item keeps none. */
  interruptions?: Interruption[];
  /** Its last job lost its worker, so the next one repeats what that had logged. */
  restarted?: true;
  /** When the first of the attempts that are being retried started. */
  firstStartedAt?: number;
  /** Failed attempts, lost processes and hand-backs in a row, since it was last rerun. */
  failures?: number;
  losses?: number;
  handBacks?: number;
  /** Its calls of `retryAfter`, and the job in which it first ran, if it has gone on from there. */
  postponements?: number;
  firstJob?: number;
  /** Losses that were not counted, because no heartbeat had shown that it ran. */
  unheard?: number;
  /** How its call to another application ended, until a worker has made an outcome of that. */
  returned?: Returned;
}

export interface OpenWatch {
  token: string;
  kind: 'cover' | 'past' | 'previous';
  dagId: string;
  /** For `previous()`: the task, and the date from which on no output of it was found. */
  task?: string;
  before?: number;
}

/** A read that has been released. That of a `previous()` keeps the output, so every attempt gets the same. */
export interface Accepted {
  read: string;
  stamp: number;
  value?: Input;
}

interface PhaseFields {
  job: number;
  /** When a retry, a sensor's check or work that was handed back is due. */
  wakeAt: number;
  /** When a sensor, `waitFor` or approval gives up. */
  deadline: number;
  watch: OpenWatch;
  output: Value;
  reason: string;
  /** It ended without running, because of its parents. */
  passedOver: 'rule' | 'branch';
  decision: Decision;
}

const RESULT = ['output', 'reason', 'passedOver', 'decision'] as const;

/** Which of those an instance can have in each state. */
export const PHASE_FIELDS = {
  pending: ['deadline'],
  queued: ['job', 'wakeAt', 'deadline'],
  running: ['job', 'deadline'],
  waiting: ['wakeAt', 'deadline', 'watch'],
  up_for_retry: ['wakeAt', 'deadline'],
  success: RESULT,
  failed: RESULT,
  skipped: RESULT,
  upstream_failed: RESULT,
  cancelled: RESULT,
} as const satisfies Record<TaskState, readonly (keyof PhaseFields)[]>;

type Phase = {
  [State in TaskState]: { state: State } & {
    [Field in keyof PhaseFields]?: Field extends (typeof PHASE_FIELDS)[State][number] ? PhaseFields[Field] : undefined;
  };
}[TaskState];

export type Attempt = Pick<
  Instance,
  'state' | 'rerun' | 'version' | 'queuedAt' | 'startedAt' | 'endedAt' | 'error' | 'interruptions'
>;

/** A mapped task is `pending`, or `waiting` for its past, from when it has `items` until they have all ended. */
export type TaskRecord<Item = Instance> = Instance & {
  items?: Item[];
  /** The items' names. Without them, items go by index. */
  keys?: string[];
  /** The lists that its items stand for, unless those can give no idempotency keys. */
  lists?: ItemList[];
  /** The most attempts that any item has had. */
  itemAttempts?: number;
  /** How many of its items' errors have been kept whole. */
  wholeErrors?: number;
  warnedItems?: number;
  /** An item has failed, other than by a mark, since the task last ended. */
  newFailure?: true;
  /** By key, the attempts of the items that it had before its list was made again. */
  former?: [string, Attempt[]][];
  /** Its list or definition has changed since it ran, so no item can be redone alone. */
  outdated?: true;
  /** Absent if format 1 stored its outputs. */
  origin?: Origin;
  /** The wiring under which it ran, if its Plan now has another. */
  ranAs?: string;
  refusal?: Refusal;
  /** What an approval asked. */
  message?: string;
  /** An approval: a task above it has changed since it was given. */
  lapsed?: true;
  /** It began before an approval above it was reopened, so its children wait for that approval themselves. */
  underOldApproval?: true;
  accepted?: Accepted[];
  /** Some attempt of it or its items, in any pass, read its `idempotencyKey`. */
  usedKey?: true;
  /** It called `unchanged()` and skipped itself, or was passed over because its parents did. */
  skippedAsUnchanged?: true;
  /** A parent was reopened without it. It is `sure` once that parent has changed something. */
  behind?: { cause: LeftBehind; sure?: true };
  /** `dependsOnPast` has let it through. */
  cleared?: true;
  /** When observers heard of its start, until they hear of its end. */
  beganAt?: number;
};

/** Workers hand a task back, because their code does not fit it. */
export interface Refusal {
  /** The latest one's reason, and its time. */
  misfit: Misfit;
  at: number;
  /** How much of the grace has gone. */
  lasted: number;
  /** The tasks whose outputs were refused. */
  redo?: string[];
  /** The task, or an item of it, has failed for this. */
  failed?: true;
}

/** The position that stands for a task itself, where an item's index could be. */
export const WHOLE = -1;

/** One activity's worth of a task. */
export interface Job {
  id: number;
  taskId: string;
  /** The items that it runs, or `WHOLE`. Null stands for one whose result is no longer wanted. */
  members: (number | null)[];
  /** It evaluates the `key` of this `each` source, instead of running the task. */
  keysOf?: number;
  /** A job in a pool first claims a slot. Its `id` is the claim's first token. */
  stage: 'claiming' | 'granted' | 'sent';
  /** It has a `token` of its own only once the run has handed a slot on while it waited. */
  claim?: { pool: string; task: string; priority: number; since: number; token?: number };
  /** The build whose workers it was sent to. */
  build?: string;
  aborted?: true;
  /** Its share of what the run's heartbeats may carry. */
  heartbeatBytes?: number;
  /** While its line is open, the tasks that its worker may have gone on to. */
  line?: string[];
  /** How many tasks of its line came before `taskId`. */
  passed?: number;
  /** The call to another application that it now waits for, in place of an activity of ours. */
  external?: ExternalRef;
}

/** A callback that is due, under way or has failed. */
export interface Call {
  id: number;
  callback: { name: DagCallback } | { name: TaskCallback; taskId: string };
  /** The task or item that it is about. */
  about?: { task: string; attempt: number; error?: TaskError; retryAt?: number; message?: string };
  /** The pass that it is about, since a rerun may come before it is sent. Format 1 did not keep this. */
  rerun?: number;
  /** When the next try is due. It is left out once the last has failed. */
  dueAt?: number;
  failures?: number;
  failure?: string;
}

const ENDED = new Set<TaskState>(['success', 'failed', 'skipped', 'upstream_failed', 'cancelled']);

export const hasEnded = (state: TaskState): boolean => ENDED.has(state);
export const isBroken = (state: TaskState): boolean => hasEnded(state) && state !== 'success' && state !== 'skipped';
export const reallyFailed = ({ state, decision }: Pick<Instance, 'state' | 'decision'>): boolean =>
  state === 'failed' && decision?.action !== 'marked';
export const attemptsOf = (instance: Pick<Instance, 'past' | 'tried'>): number =>
  (instance.past?.length ?? 0) + (instance.tried ? 1 : 0);

/** Its attempts, oldest first, with the one under way. */
export function historyOf(instance: Attempt & Pick<Instance, 'past' | 'tried'>): Attempt[] {
  const { past = [], tried, state, rerun, version, queuedAt, startedAt, endedAt, error, interruptions } = instance;
  return tried ? [...past, { state, rerun, version, queuedAt, startedAt, endedAt, error, interruptions }] : past;
}

/** When the run is shown to have started and ended. A pass that only marked tasks took no time, and keeps the last one's. */
export function timesOf(pass: PassState<unknown>): { startedAt: number; endedAt?: number } {
  const { ranBefore, attempted, outcome, startedAt, endedAt } = pass;
  return ranBefore && outcome && !attempted ? ranBefore : { startedAt, endedAt };
}
