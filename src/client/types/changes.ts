import type { Json } from '../../base/json.js';
import type { Task } from '../../define/spec/handles.js';
import type { Author } from '../../protocol/history.js';
import type { IsoInterval, RunReport } from '../../protocol/report.js';
import type { Downstream, FlaggedRun, RepairedRun } from './corrections.js';
import type { DateInput, DateRange } from './dates.js';

export interface TriggerOptions extends Author {
  /** Triggering again with the same id starts nothing, and gives the same run. */
  id?: string;
  /** Default: the latest finished interval, or now if there is no time schedule. */
  date?: DateInput;
  params?: Json;
}

export interface ExecuteOptions extends TriggerOptions {
  /**
   * Stops the wait, and cancels the pass unless somebody else has asked for it too. An activity's own signal cancels
   * it only when that activity is cancelled, and not at its timeout or its worker's shutdown.
   */
  signal?: AbortSignal;
}

export interface ExecutedRun extends RunReport {
  /** Throws unless that task succeeded. In a mapped task's list, an item that was skipped is `null`. */
  output<Output>(task: Task<Output>): Output;
}

export interface RerunOptions extends Author {
  /** Task ids, or items such as `match[acme]`. With none, and without `failed`, the whole run. */
  tasks?: string[];
  failed?: boolean;
  /** Repair the stale runs, flagged ones too, from the waits and tasks that are stale. */
  stale?: boolean;
  /** Over several dates: the most runs at once. */
  maxActive?: number;
  /** Leave what read them stale, in this run and in other DAGs. */
  only?: boolean;
  /** Their ancestors too. */
  upstream?: boolean;
  dryRun?: boolean;
}

export interface RerunReport extends Downstream {
  dryRun: boolean;
  /** Of a rerun of several dates, which `backfills` lists and `cancelBackfill` cancels. */
  id?: string;
  /** With `stale`: says which runs were left, since they are stale only because another DAG's are. */
  staleUpstream?: string;
  /** Says which of the dates lie outside `start` and `end`. A rerun reaches them all the same. */
  outOfBounds?: string;
  /** Each run that is redone, with the tasks and items that are. A wide one says how many `intervals` it covers. */
  runs: {
    runId: string;
    logicalDate: string;
    intervals?: number;
    tasks: string[];
    /** In a dry run: those of `tasks` that a parent would still keep from running. */
    blocked?: { task: string; reason: string }[];
  }[];
  /** The dates of a range that have none of `tasks` to redo, since they were marked or cancelled before they ran. */
  passedOver?: { runId: string; logicalDate: string }[];
}

/** A dry run's report, whose lists are made as they are read. `runs` can be read once. */
export interface RerunPreview extends Omit<RerunReport, 'runs' | 'passedOver' | keyof Downstream> {
  dryRun: true;
  runs: AsyncIterable<RerunReport['runs'][number]>;
  passedOver?: Iterable<{ runId: string; logicalDate: string }>;
  downstream: AsyncIterable<RepairedRun>;
  flagged: AsyncIterable<FlaggedRun>;
}

export interface MarkOptions extends Author {
  as: 'success' | 'failed';
  /** With none, the whole run. */
  tasks?: string[];
  /** The output of the one task or item that is marked as a success. Over several runs, it replaces none. */
  output?: Json;
  /** Only checks it, and counts the runs. */
  dryRun?: boolean;
}

export interface MarkReport {
  /** How many runs it marks, and how many of those it stops. */
  count: number;
  stops: number;
  /** The tasks that a mark of tasks sets going, parents first. */
  followers: string[];
  /** The tasks that would read `undefined`, since a marked task has no output. */
  withoutInput: string[];
}

export interface ApproveOptions extends Author {
  reject?: boolean;
  /** The task's `attempts` when it was looked at. It is refused if the approval has been asked again since. */
  attempt?: number;
}

export interface BackfillOptions extends DateRange, Author {
  /** Which dates that already have a run are run again. Default `none`. */
  reprocess?: 'none' | 'failed' | 'all';
  maxActive?: number;
  reverse?: boolean;
  /** Lowers the DAG's own. */
  intervalsPerRun?: number;
  /** For each of its runs. Without them, a date that has run keeps the params that it had. */
  params?: Json;
  dryRun?: boolean;
}

export interface BackfillReport extends Downstream {
  /** Empty in a dry run. */
  id: string;
  dagId: string;
  state: 'dry_run' | 'running' | 'success' | 'failed' | 'cancelled';
  /** The first and last logical date. */
  from: string;
  to: string;
  reprocess: 'none' | 'failed' | 'all';
  reverse: boolean;
  /** It is a rerun of several dates. */
  rerun?: true;
  /** Present if it makes wide runs. Its counts are still of intervals. */
  intervalsPerRun?: number;
  maxActive?: number;
  /** Only in the answer to the request: says what `start` and `end` left out of its range. */
  outOfBounds?: string;
  /** How many intervals it runs: the sum of the counts that follow, up to `leftToOthers`. */
  total: number;
  queued: number;
  running: number;
  succeeded: number;
  failed: number;
  cancelled: number;
  /** Those that went on when it was cancelled, since something else had asked for them too. */
  leftToOthers?: number;
  /** How many more lie in the range, and keep the run they have. */
  kept: number;
  /** In a dry run: how many of those have failed or been cancelled. */
  keptFailed?: number;
  /** How many run at a time: `maxActive`, or the DAG's `maxActiveRuns` if that is less. */
  atOnce: number;
  /** Those of `queued` and `running` that something else has asked for too, and that a cancel would leave going. */
  shared?: { queued: number; running: number };
  createdAt: string;
  endedAt?: string;
  /** In a dry run: what would run, in order, up to the first 10,000. */
  intervals?: IsoInterval[];
}

export interface EmitOptions extends Author {
  /** Announcing the same id again does nothing. */
  id?: string;
  data?: Json;
}

export interface PruneReport {
  dryRun: boolean;
  removed: number;
  bytes: number;
  spared: number;
  /** The namespace's folder in the store. Nothing outside it is removed. */
  folder: string;
  /** Files of version 0.1 that are still in the store's `v1`, and so in no namespace's folder. */
  unowned: number;
}
