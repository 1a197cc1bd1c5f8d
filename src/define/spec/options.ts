import type { OnChange, TriggerRule } from '../../protocol/plan.js';
import type { Branded } from './brand.js';
import type { Context } from './context.js';
import type { Asset, Callback, Pool, Secret } from './resources.js';
import type { DurationInput } from './schedules.js';

export type Awaitable<Value> = Value | PromiseLike<Value>;

/** How a task is run. A DAG's `defaults` can set these for all its tasks. */
export interface PolicyOptions {
  /** Attempts after the first: `2` is three attempts. Default 0. */
  retries?: number;
  /** The pause before the first retry. Default 10 seconds. */
  retryDelay?: DurationInput;
  /** Multiplies the pause after each retry. Default 1. */
  retryBackoff?: number;
  /** The longest that the pause may grow. */
  maxRetryDelay?: DurationInput;
  /** For each attempt. For a sensor, `waitFor` or approval it is the whole wait, and is not taken from `defaults`. */
  timeout?: DurationInput;
  pool?: Pool;
  /** Among tasks that wait for a place, higher goes first. Default 0. */
  priority?: number;
  /** Only workers started with this `--queue` run the task. */
  queue?: string;
}

export interface TaskDefaults extends PolicyOptions {
  /** For each task that has none of its own. */
  onFailure?: Callback;
  onRetry?: Callback;
  /** A task opts out with `dependsOnPast: false`. */
  dependsOnPast?: boolean;
}

/** What every kind of task takes. */
export interface NodeOptions<After, Rule extends TriggerRule, Teardown extends boolean> {
  /** Letters, digits, `_`, `-` and `.`. A dot groups tasks in the UI. */
  id: string;
  description?: string;
  /** Shown with the task, and named in its alerts in place of the DAG's. */
  owner?: string;
  /** Parents that pass no value: tasks, task ids, `each(task)` or `when(task, value)`. */
  after?: readonly After[];
  /** How the parents must end for this task to run. Default `all_success`. */
  rule?: Rule;
  /** This task's failure does not fail the run. Its children still follow their rules. */
  allowFailure?: boolean;
  /** Runs once its parents have ended, however they did, and also when the run is cancelled or times out. */
  teardown?: Teardown;
  /** Waits until this task has succeeded in the latest earlier run that did not skip it, if there is one. */
  dependsOnPast?: boolean;
  /** The assets that its success updates. */
  produces?: readonly Asset[];
  /** Called when the task has failed for the last time. */
  onFailure?: Callback;
}

/** What the kinds that run code take as well. */
export interface CodeOptions<Inputs, Schema> extends PolicyOptions {
  /** Named sources: a task, an array of tasks, `each(source)`, `params(schema)`, `previous(schema)` or `secret(name)`. */
  inputs?: Inputs;
  /** Any Standard Schema. A result that breaks it fails this task, and no consumer sees it. */
  output?: Schema;
  /** Called before each retry. */
  onRetry?: Callback;
  /** Each attempt gets a process of its own. */
  isolate?: boolean;
}

export interface BatchOptions {
  /** On a mapped task: this many short items travel in one activity. States, retries and results stay per item. */
  batch?: number;
  /** On a mapped task: the most items, or batches, at once in a run. */
  maxParallel?: number;
}

export type Environment = Readonly<Record<string, string | Secret | undefined>>;

export interface ProgramOptions<Given = Context> {
  /** The program and its arguments, a function that returns them, or a fixed string for `bash -eo pipefail`. */
  command: string | readonly string[] | ((context: Given) => Awaitable<readonly string[]>);
  /** Added to the worker's variables. */
  env?: Environment | ((context: Given) => Awaitable<Environment>);
  cwd?: string;
  /** What an exit status means. `fail` is not retried. Otherwise 0 is a success, and any other fails the attempt. */
  exitCodes?: Readonly<Record<number, 'success' | 'skip' | 'fail'>>;
}

export interface PythonOptions<Given = Context> extends Pick<ProgramOptions<Given>, 'env'> {
  /** `path.py:name`, from the project's folder, or `module:name`. */
  call: string;
  /** A program, or a path from the project's folder. Default: the project's `.venv`, then `python3`. */
  interpreter?: string;
}

export interface ExternalOptions<Given = Context> extends Pick<BatchOptions, 'maxParallel'> {
  /** The name under which the other application has registered it. */
  type: string;
  /** The task queue that the other application's workers poll, in the same namespace. */
  taskQueue: string;
  /** Its arguments, which must be JSON and hold no secret. Default: none. */
  args?: readonly unknown[] | ((context: Given) => Awaitable<readonly unknown[]>);
  /** `false` sends the arguments without `TEMPODAG_CODEC`, for an application that does not have that codec. */
  codec?: boolean;
}

export interface HeartbeatOptions {
  /** The attempt fails if the activity sends no heartbeat for this long. Without it, only `timeout` notices a dead worker. */
  heartbeatTimeout?: DurationInput;
}

export interface WaitOptions {
  /** The whole wait. Reaching it is never retried. Default: no limit. */
  timeout?: DurationInput;
  /** Default `fail`. */
  onTimeout?: 'fail' | 'skip';
}

export interface ApprovalOptions<Given = Context> extends WaitOptions {
  /** What the approver reads, up to 4,000 characters. If the function throws, the task fails and nobody is asked. */
  message?: string | ((context: Given) => Awaitable<string>);
  /** Called each time that the approval is asked. */
  onWaiting?: Callback;
}

export interface PollOptions extends WaitOptions {
  /** The pause between checks. Default 1 minute. */
  every?: DurationInput;
}

type Named<Brand extends string> = string | (Branded<Brand> & { readonly id: string });

export interface UpstreamOptions extends WaitOptions {
  /** The DAG to wait for, or its id. Of a list, each is awaited only between its own `start` and `end`. */
  dag: Named<'dag'> | readonly Named<'dag'>[];
  /** Wait for just this task of it. */
  task?: Named<'task'>;
  /** Also need this much time before the interval, back to that DAG's `start`: a rolling window. */
  lookback?: DurationInput;
  /** When what was awaited runs again: `rerun` (default) repairs this run, and `flag` leaves it stale for a person. */
  onChange?: OnChange;
}
