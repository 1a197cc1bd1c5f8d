// Runs as users see them: in `--json`, the client, `simulate` and callbacks. Times are ISO 8601 in UTC.
import type { Json } from '../base/json.js';
import type { IsoInterval } from '../timetable/types.js';

export type TaskState =
  | 'pending'
  | 'queued'
  | 'running'
  | 'up_for_retry'
  | 'waiting'
  | 'success'
  | 'failed'
  | 'skipped'
  | 'upstream_failed'
  | 'cancelled';

export const RUN_STATES = ['queued', 'running', 'success', 'failed', 'cancelled'] as const;
export type RunState = (typeof RUN_STATES)[number];
export type RunOutcome = Exclude<RunState, 'queued' | 'running'>;
export type RunKind = 'scheduled' | 'manual' | 'asset' | 'backfill';

/** Why a pass is running. */
export const RUN_REASONS = ['scheduled', 'manual', 'asset', 'backfill', 'rerun', 'repair', 'restate'] as const;
export type RunReason = (typeof RUN_REASONS)[number];

export type { IsoInterval };

export interface RunSummary {
  dagId: string;
  runId: string;
  state: RunState;
  kind: RunKind;
  backfillId?: string;
  logicalDate: string;
  timezone: string;
  /** The zone's offsets around the interval, as deployed, in a compact form that tempodag reads to show its dates. */
  offsets?: string;
  interval: IsoInterval;
  /** Only for a wide run: how many of the schedule's intervals make up its own. */
  intervals?: number;
  /** The deploy that its latest pass used. */
  version?: string;
  /** The build that it is pinned to. */
  build?: string;
  rerun: number;
  startedAt?: string;
  endedAt?: string;
  /** It has been cancelled or marked, and is `running` until its tasks have stopped and its teardowns have run. */
  cancelling?: true;
  /** Temporal's retention has removed the run, so what is known of it comes from the ledger and the store. */
  expired?: true;
  /** Present while something that it read has since run again, or is itself stale. It keeps its `state`. */
  stale?: StaleInput[];
  /** Why it stays stale until a person acts. Absent if it repairs itself. */
  flagged?: Flag;
  /** Set when a person gave the whole run its state. */
  marked?: Decision;
  /** How many of a wide run's `intervals` that mark is for, if not all. The others keep their own state. */
  markedIntervals?: number;
}

/** The time of a DAG that has changed under a run. The DAG is the run's own for `previous()` and for its own tasks. */
export interface StaleInput extends IsoInterval {
  dagId: string;
}

export type Flag =
  | 'cancelled'
  | 'marked'
  | 'params'
  | 'format_1'
  | 'expired'
  | 'paused'
  | 'on_change'
  | 'only'
  | 'key'
  | 'deleted'
  | 'upstream';

export interface RunReport extends RunSummary {
  /** Empty for a run that is queued, was marked without running, or whose record is gone. */
  tasks: Record<string, TaskReport>;
  /** Why the run failed, when no task did: its `timeout`, for one. */
  error?: string;
  /** An earlier pass that was still open when the next rerun came, at this time. It is shown as it stood then. */
  replacedAt?: string;
  /** With `detail: 'history'`: the tasks that set the length of this pass, parents first. */
  criticalPath?: string[];
  /** The first 20 that its tasks gave to `warn`. */
  warnings?: string[];
  params?: Json;
  assetEvents?: AssetEvent[];
  /** The alerts that have not been delivered, of every pass. They never change the run's state. */
  callbackFailures?: CallbackFailure[];
}

export interface CallbackFailure {
  callback: string;
  task?: string;
  attempts: number;
  error: string;
  /** False once it has been given up. */
  retrying: boolean;
}

/** What a task and an item of a mapped task have in common. */
export interface InstanceReport {
  state: TaskState;
  attempts: number;
  /** Of the code that ran its latest attempt. A mapped task has one if its items that succeeded all had the same. */
  version?: string;
  /** The last error's message. `history` has its stack and cause. */
  error?: string;
  /** While it is `up_for_retry`, when it starts again. */
  retryAt?: string;
  /** Why it was skipped or passed over. */
  reason?: string;
  startedAt?: string;
  endedAt?: string;
  /** From `metric` and `warn`, in its latest attempt. A mapped task has the sums and warnings of its items. */
  metrics?: Record<string, number>;
  warnings?: string[];
  /** Set when a person marked, approved or rejected it. */
  decision?: Decision;
  /** Its attempts, oldest first. Present only in a detailed report. */
  history?: AttemptReport[];
}

export interface TaskReport extends InstanceReport {
  owner?: string;
  description?: string;
  /** It has failed, and `allowFailure` keeps that from failing the run. */
  failureAllowed?: true;
  /** What an approval asks, or asked. */
  message?: string;
  output?: Json;
  /** Stands for `output` when that is too large to show unasked. */
  outputBytes?: number;
  items?: ItemReport[];
  /** How many items are in each state. */
  itemCounts?: Partial<Record<TaskState, number>>;
}

export interface ItemReport extends InstanceReport {
  key: string;
}

export interface AttemptReport {
  attempt: number;
  rerun: number;
  state: TaskState;
  /** Of the code that ran it. It is known once the attempt is over. */
  version?: string;
  /** When it was ready to run. From here to `startedAt` it waited. */
  queuedAt: string;
  startedAt?: string;
  endedAt?: string;
  /** The last 10 times that it ran before `startedAt`, until it lost its worker or called `retryAfter`. Not for items. */
  interruptions?: { cause: 'lost' | 'postponed'; startedAt: string; endedAt: string }[];
  error?: TaskError;
}

/** An error from user code, with secrets masked. */
export interface TaskError {
  name: string;
  message: string;
  stack?: string;
  /** The error's own `details` property, if that is JSON. */
  details?: Json;
  cause?: TaskError;
}

export interface Decision {
  action: 'marked' | 'approved' | 'rejected';
  by: string;
  at: string;
  note?: string;
}

/** The output of an approval: who approved it or marked it as a success, when, and why. */
export interface Approval {
  by: string;
  at: string;
  note?: string;
}

export interface AssetEvent {
  /** The same however often the event is delivered. */
  id: string;
  asset: string;
  at: string;
  interval: IsoInterval;
  /** Absent when an outside system announced it. */
  producer?: { dagId: string; runId: string; taskId: string };
  data?: Json;
}

/** What a callback receives. For a DAG's `onFailure`, the task fields are those of the first task that failed. */
export interface Alert extends RunReport {
  event: 'failure' | 'success' | 'warning' | 'deadline' | 'stuck' | 'task_failure' | 'task_retry' | 'task_waiting';
  /** One sentence, under the name that Slack-style hooks display. */
  text: string;
  /** In a task's alert, the task's owner if it has one. Otherwise the DAG's. */
  owner?: string;
  /** What an approval asks. */
  message?: string;
  /** The run or task in the UI at `TEMPODAG_UI_URL`. */
  link: string;
  task?: string;
  attempt?: number;
  details?: Json;
}

export type WhyCause =
  | 'not_over'
  | 'delay'
  | 'paused'
  | 'retired'
  | 'max_active_runs'
  | 'not_scheduled'
  | 'assets'
  | 'max_parallel'
  | 'parent'
  | 'rule'
  | 'branch'
  | 'retry_delay'
  | 'sensor'
  | 'approval'
  | 'past'
  | 'previous'
  | 'stale'
  | 'repair'
  | 'wait_for'
  | 'pool'
  | 'no_worker'
  | 'unknown_task'
  | 'starting'
  | 'running'
  | 'ended';

export interface Explanation {
  cause: WhyCause;
  /** The task that it is about, if any. */
  task?: string;
  /** One sentence with the cause and the next step. */
  message: string;
  /** What a `waitFor` or `dependsOnPast` lacks first. It has no date if no interval holds that time. */
  awaited?: { dagId: string; logicalDate?: string };
}
