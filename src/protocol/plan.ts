import type { TickRule } from '../timetable/types.js';
import type { PoolSize } from './pool.js';
import type { Json } from '../base/json.js';
import type { ParamField } from './param-field.js';

/**
 * A compiled DAG. Plans are stored in Temporal, so a change needs a step in `migrate.ts`.
 * Times are epoch milliseconds, and durations are milliseconds.
 */
export interface Plan {
  format: number;
  id: string;
  /** A short hash of the rest of the Plan and of the source text of its functions. */
  version: string;
  /** From `deploy --build`: only workers of this build run its tasks. */
  build?: string;
  /** Only in a run's copy: when the deploy was made that it came from. */
  deployedAt?: number;
  description?: string;
  owner?: string;
  tags: string[];
  timezone: string;
  /** The zone's offsets, unless it is UTC. Deploy writes them, so they are no part of `version`. */
  offsets?: string;
  /** The release of the IANA database that gave the future offsets, such as `2025b`. */
  zoneData?: string;
  /** The time schedule. A Plan that has one has a `start`, and no `onAssets`. */
  schedule?: TickRule;
  onAssets?: { assets: string[]; when: 'all' | 'any' };
  /** Inclusive bounds on logical dates. A bare day as `end` is that day's last millisecond. */
  start?: number;
  end?: number;
  /** Those bounds that were written with no offset, as wall times. They follow `offsets`. */
  local?: { start?: number; end?: number };
  catchup: boolean;
  delay: number;
  maxActiveRuns: number;
  /** The most neighbouring intervals that one run may take. Absent for 1. */
  intervalsPerRun?: number;
  maxParallel?: number;
  timeout?: number;
  deadline?: number;
  /** How long after its end each interval is run again, shortest first. */
  restate?: number[];
  /** Which callbacks the DAG defines. */
  callbacks: DagCallback[];
  /** Present if a task reads `params`. If it needs none, `defaults` are params that do the same as none. */
  params?: { defaults?: Json; fields?: ParamField[] };
  /** The pools that tasks name, with their sizes. */
  pools: ({ name: string } & PoolSize)[];
  /** Each distinct policy once, with every default filled in. */
  policies: Policy[];
  /** Parents come before their children. Tasks refer to each other by position in this list. */
  tasks: PlanTask[];
}

export type DagCallback = 'onFailure' | 'onSuccess' | 'onWarning' | 'onDeadline';
export type TaskCallback = 'onFailure' | 'onRetry' | 'onWaiting';

export interface Policy {
  retries: number;
  retryDelay: number;
  retryBackoff: number;
  maxRetryDelay?: number;
  /** Per attempt; for a sensor, `waitFor` or approval, the whole wait. */
  timeout?: number;
  pool?: string;
  priority: number;
  queue?: string;
}

export const TRIGGER_RULES = [
  'all_success',
  'all_failed',
  'all_skipped',
  'all_done',
  'all_done_min_one_success',
  'one_success',
  'one_failed',
  'one_done',
  'none_failed',
  'none_failed_min_one_success',
  'none_skipped',
  'always',
] as const;
export type TriggerRule = (typeof TRIGGER_RULES)[number];

export type TaskKind =
  'task' | 'shell' | 'python' | 'dbt' | 'sensor' | 'waitFor' | 'approval' | 'workflow' | 'activity';

/** What a `workflow` or `activity` task calls. */
export interface ExternalTarget {
  type: string;
  taskQueue: string;
  /** Only for an activity. */
  heartbeatTimeout?: number;
  /** Its arguments do not pass through the user's codec. */
  plain?: true;
}

/** A field is left out when it is empty, false or has its default. */
export interface PlanTask {
  id: string;
  owner?: string;
  description?: string;
  /** Default `task`. */
  kind?: TaskKind;
  /** A position in `Plan.policies`; default 0. */
  policy?: number;
  /** Every parent once, whether it comes from `inputs`, `after`, `each` or `when`. */
  parents?: number[];
  /** Secrets and params are not listed: the worker fills them in. */
  inputs?: PlanInput[];
  /** The sources of `each`, from `inputs` and `after`. A task that has any is mapped, over all of them zipped. */
  each?: EachSource[];
  when?: { task: number; value: Json }[];
  /** Default `all_success`. */
  rule?: TriggerRule;
  allowFailure?: true;
  teardown?: true;
  dependsOnPast?: true;
  isolate?: true;
  batch?: number;
  /** The most jobs of a mapped task at once. */
  maxParallel?: number;
  produces?: string[];
  callbacks?: TaskCallback[];
  /** A sensor's pause between checks. */
  every?: number;
  /** What a sensor, `waitFor` or approval does at its timeout; default is to fail. */
  onTimeout?: 'skip';
  /** What an approval asks: this text, or else what a worker gets from its function. */
  message?: string;
  computesMessage?: true;
  external?: ExternalTarget;
  /** Of a list of DAGs, each is awaited only between its own `start` and `end`. */
  waitFor?: { dag: string | string[]; task?: string; lookback?: number; onChange?: OnChange };
  /** Its `previous()` inputs. */
  previous?: PreviousInput[];
  /** Only in a run's copy of an old Plan: the latest deploy lacks the task, so no worker could run it. */
  removed?: true;
}

/** What a run does when something that it read has changed. */
export const ON_CHANGE = ['rerun', 'flag', 'ignore'] as const;

export type OnChange = (typeof ON_CHANGE)[number];

export interface PreviousInput {
  name: string;
  task: string;
  onChange: OnChange;
}

export type PlanInput = { name: string; task: number } | { name: string; tasks: number[] };

/** `name` is the input that receives the element; a source in `after` has none. */
export type EachSource = { name?: string } & (
  | {
      task: number;
      /** The source has a `key`, which only a worker can evaluate. */
      keyed?: true;
      /** The source itself is in `after` too, so every item waits for all of it. */
      whole?: true;
    }
  | { values: Json[]; keys?: string[] }
);
