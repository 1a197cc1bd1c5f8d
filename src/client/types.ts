import type { AttentionItem } from '../protocol/attention.js';
import type { Json } from '../base/json.js';
import type { Dag } from '../define/spec/dag.js';
import type { Task } from '../define/spec/handles.js';
import type { Author, HistoryEntry } from '../protocol/history.js';
import type { OnChange, TaskKind, TriggerRule } from '../protocol/plan.js';
import type {
  AssetEvent,
  CallbackFailure,
  Explanation,
  IsoInterval,
  RunReport,
  RunState,
  RunSummary,
  TaskReport,
} from '../protocol/report.js';
import type { Fault } from '../protocol/fault.js';
import type { Downstream, FlaggedRun, RepairedRun } from './correction-types.js';
import type { ParamField } from '../protocol/param-field.js';

/** A logical date in the DAG's zone: `2024-10-01`, `2024-10-01 02:00`, full ISO 8601, or `latest`. */
export type DateInput = string | Date;

/** Both ends are inclusive, need not be ticks, and take a bare day as the whole day. */
export interface DateRange {
  from: DateInput;
  to: DateInput;
}

/** Every method rejects with a `TempodagError` for what the caller can mend. */
export interface TempodagClient {
  readonly address: string;
  readonly namespace: string;
  readonly project: string;

  /** A client on the same connection, whose changes have this `by` and `note` unless a call gives its own. */
  withAuthor(author: Author): TempodagClient;

  /** A client on the same connection for a server's reads, which all list the DAGs through `share`. Make no changes with it. */
  withSharedListing(share: ShareRead): TempodagClient;

  /** Several DAGs at once: by a glob, a list of ids and globs, or those with tags and an owner. */
  family(dags: string | readonly string[] | FamilySelector): Family;

  /** Deploys the DAGs in a file or folder. Files with faults are reported, and do not stop the others. */
  deploy(path: string, options?: DeployOptions): Promise<DeployReport>;
  /** Removes the DAG's Schedule, ledger and logs, and cancels its open runs. */
  delete(dagId: string, options?: Author): Promise<void>;
  pause(dagId: string, options?: Author): Promise<void>;
  resume(dagId: string, options?: Author): Promise<void>;

  /** Every DAG in the namespace, by id. */
  dags(): Promise<DagSummary[]>;
  /** The same, with only the date and state of each recent run. */
  overview(): Promise<DagOverview[]>;
  dag(dagId: string): Promise<DagDetail>;
  /** What needs a person now, in the whole namespace, the most urgent first. It needs no worker. */
  attention(filter?: AttentionFilter): Promise<AttentionItem[]>;
  /** Each run's durations and metrics, oldest first. */
  stats(dagId: string, filter?: StatsFilter): Promise<RunStats[]>;
  /** The faults that this project's last deploy found. */
  faults(): Promise<Fault[]>;
  /** The changes that people have made to this project, or to one DAG of any project, oldest first. */
  history(filter?: HistoryFilter): Promise<HistoryEntry[]>;
  /** The project's deploys, oldest first, with the open runs that still need each. */
  deploys(options?: DeploysOptions): Promise<DeploySummary[]>;
  /** Oldest first. With `limit`, the newest that many. */
  runs(filter?: RunFilter): Promise<RunSummary[]>;
  /** The same, for more runs than memory should hold. */
  streamRuns(filter?: RunFilter): AsyncIterable<RunSummary>;
  /** The runs that read something which has since run again, oldest first. */
  stale(dagId?: string): Promise<RunSummary[]>;
  /** As `rerun` with `dryRun`, for more runs than memory should hold. */
  previewRerun(dagId: string, dates: DateInput | DateRange | undefined, options?: RerunOptions): Promise<RerunPreview>;
  /** What `mark` would do. It refuses what `mark` would. */
  previewMark(dagId: string, dates: DateInput | DateRange, options: MarkOptions): Promise<MarkReport>;
  /** The runs' task states alone, for many runs at once. */
  grid(dagId: string, filter?: GridFilter): Promise<GridColumn[]>;
  /** For each day in the DAG's zone that has any, how many intervals are in each state. */
  calendar(dagId: string): Promise<CalendarDay[]>;
  /** Each finished interval from `start` to `end`, or within `range`, with no success. */
  gaps(dagId: string, range?: Partial<DateRange>): Promise<IsoInterval[]>;
  /** The stretches of finished intervals that have no run, oldest first in each DAG. */
  unrun(filter?: Pick<RunFilter, 'dagId' | 'date'>): Promise<UnrunDates[]>;
  status(dagId: string, date: DateInput, options?: StatusOptions): Promise<RunReport>;
  /** One task or item (`match[acme]`) in detail, with its history and output. */
  task(dagId: string, date: DateInput, task: string, options?: Pick<StatusOptions, 'rerun'>): Promise<TaskReport>;
  why(dagId: string, date: DateInput, task?: string): Promise<Explanation>;
  /** Yields the log's text in pieces. With `follow`, it goes on until the task has ended. */
  logs(dagId: string, date: DateInput, task: string, options?: LogOptions): AsyncIterable<string>;
  /** Resolves once the run has ended. */
  wait(dagId: string, date: DateInput, options?: WaitOptions<RunReport>): Promise<RunReport>;

  trigger(dagId: string, options?: TriggerOptions): Promise<RunSummary>;
  /** Triggers, and resolves once that very pass has ended, whatever its state. With an `id`, it is safe to repeat. */
  execute(dag: Dag, options?: ExecuteOptions): Promise<ExecutedRun>;
  execute(dag: string, options?: ExecuteOptions): Promise<RunReport>;
  /** With `stale`, `dates` may be left undefined. */
  rerun(dagId: string, dates: DateInput | DateRange | undefined, options?: RerunOptions): Promise<RerunReport>;
  mark(dagId: string, dates: DateInput | DateRange, options: MarkOptions): Promise<{ count: number }>;
  approve(dagId: string, date: DateInput, task: string, options?: ApproveOptions): Promise<void>;
  cancel(dagId: string, date: DateInput, options?: Author): Promise<void>;

  backfill(dagId: string, options: BackfillOptions): Promise<BackfillReport>;
  backfills(dagId?: string): Promise<BackfillReport[]>;
  waitForBackfill(dagId: string, id: string, options?: WaitOptions<BackfillReport>): Promise<BackfillReport>;
  cancelBackfill(dagId: string, id: string, options?: Author): Promise<void>;

  pools(): Promise<PoolReport[]>;
  assets(): Promise<AssetReport[]>;
  emitAsset(name: string, options?: EmitOptions): Promise<AssetEvent>;
  /** Removes old logs and outputs from the store, sparing those of workflows that Temporal still has. */
  pruneStore(options: Author & { olderThan: string; dryRun?: boolean }): Promise<PruneReport>;
  /** Counts the workers of a project, by default the client's own. Rejects if the server is unreachable. */
  health(options?: { project?: string }): Promise<{ workers: number }>;
  close(): Promise<void>;
}

export interface DeployOptions extends Author {
  dryRun?: boolean;
  /** Also retire this project's DAGs that are no longer in the path. They keep their records and files. */
  prune?: boolean;
  /** Pins the runs that begin from now on to the workers of this build. Default: `TEMPODAG_BUILD`. */
  build?: string;
  /** The DAGs that it creates start paused, so that their past can be marked first. */
  paused?: boolean;
}

export interface DeployReport {
  dryRun: boolean;
  build?: string;
  dags: DeployedDag[];
  faults: Fault[];
  /** What does not stop a deploy, such as a wait that a DAG's first run can never get past. */
  warnings: Fault[];
}

export interface DeployedDag {
  dagId: string;
  /** A DAG that is `pruned` has been retired. */
  action: 'created' | 'updated' | 'unchanged' | 'pruned';
  version: string;
  /** One phrase for each difference from the deploy before. */
  changes: string[];
  /** How many runs are due at once. */
  runsDue: number;
  /** Only in a dry run: the open runs that could not finish on the new code. */
  blockedRuns?: BlockedRun[];
  /** A DAG that this deploy lacks has the same tasks, so this new one may repeat its dates under another id. */
  resembles?: string;
  /** It is created with `paused`. */
  startsPaused?: true;
}

export interface BlockedRun {
  runId: string;
  logicalDate: string;
  /** `reshaped`: the task has yet to read an output of `producer` that breaks its new schema. */
  tasks: { task: string; cause: 'removed' | 'rewired' | 'reshaped'; producer?: string }[];
  /** No worker could say how far the run has come, so these tasks may have ended already. */
  unsure?: true;
}

export interface DeploysOptions {
  /** Takes the DAGs from Temporal's list, and does not read each. It is much quicker, but can lag by a moment. */
  listed?: boolean;
}

export interface DeploySummary {
  /** That of its entries in the history. */
  id: string;
  at: string;
  by: string;
  note?: string;
  build?: string;
  /** The ids of the DAGs that it deployed, changed or not. */
  dags: string[];
  /** The runs that are pinned to its build or, if it has none, that are on its versions. */
  openRuns: number;
  /** New runs still start on it. The workers of a build can go once it is not current and has no open runs. */
  current: boolean;
}

export interface DagFacts {
  dagId: string;
  project: string;
  version: string;
  build?: string;
  description?: string;
  owner?: string;
  tags: string[];
  /** As a person would write it, such as `0 2 * * *`, `every 90m` or `manual`. */
  schedule: string;
  timezone: string;
  /** The zone's offsets as deployed, in a compact form that tempodag reads to show the DAG's dates. */
  offsets?: string;
  paused: boolean;
  /** `deploy --prune` did not find it. It starts nothing until it is deployed again. */
  retired: boolean;
  activeRuns: number;
  queuedRuns: number;
  /** However old, between `start` and `end`. */
  failedRuns: number;
  /** Past their deadline, and still to end. */
  lateRuns: number;
  staleRuns: number;
  /** Present if its latest code would not run now. */
  unserved?: Unserved;
  lastRun?: RunSummary;
  nextRun?: { logicalDate: string; interval: IsoInterval; eligibleAt: string };
  /** `lookback` is in milliseconds. */
  waitsFor: { dag: string; task?: string; lookback?: number; onChange?: OnChange }[];
  consumes: string[];
  /** Those of `consumes` whose events its next run still lacks. Under `any`, one of them will do. */
  awaitedAssets: string[];
  produces: string[];
  /** The newest alerts that have not been delivered, oldest first. `warnings` sums them up. */
  callbackFailures: (CallbackFailure & { logicalDate: string })[];
  /** What an operator should know, each with the command that repairs it. */
  warnings: string[];
}

export interface DagSummary extends DagFacts {
  /** The newest few, oldest first, as the ledger knows them. Queued runs take no place from one that has begun. */
  recentRuns: RunSummary[];
}

export interface DagOverview extends DagFacts {
  /** The same runs as a summary's `recentRuns`. */
  recent: RecentRun[];
}

export interface RecentRun extends Pick<RunSummary, 'state' | 'cancelling'> {
  /** The logical date, in epoch milliseconds. */
  date: number;
  stale?: true;
}

/** Calls `read`, or gives the answer of a call that is under way. */
export type ShareRead = <Result>(read: () => Promise<Result>) => Promise<Result>;

export interface Unserved {
  cause: 'no_worker' | 'not_loaded' | 'old_code';
  message: string;
}

export interface AttentionFilter {
  /** Only what is wrong with this DAG, or holds it up. */
  dagId?: string;
  /** The same for the DAGs of this owner. */
  owner?: string;
  /** With false, no run's record is read for its error or warning, which is quicker. */
  causes?: boolean;
}

export type StatsFilter = Pick<RunFilter, 'from' | 'to' | 'limit'>;

/** A run that has not ended, or never ran, has no `seconds` and no `tasks`. */
export interface RunStats {
  logicalDate: string;
  state: RunState;
  /** Of its latest pass. */
  seconds?: number;
  tasks: Record<string, { state: TaskReport['state']; seconds?: number; metrics: Record<string, number> }>;
}

export interface DagDetail extends DagSummary {
  start?: string;
  end?: string;
  /** Names the runs with no success that lie outside `start` and `end`, and so are not among the gaps. */
  outOfBounds?: string;
  catchup: boolean;
  maxActiveRuns: number;
  intervalsPerRun: number;
  /** Present if the DAG takes params. It has `fields` if its schemas can be given as JSON Schema. */
  params?: { defaults?: Json; fields?: ParamField[] };
  /** Parents first. */
  tasks: {
    id: string;
    kind: TaskKind;
    parents: string[];
    rule: TriggerRule;
    mapped: boolean;
    pool?: string;
    owner?: string;
    description?: string;
  }[];
}

export interface RunFilter {
  dagId?: string;
  /** A bare day means every run that starts on it, in each DAG's own zone. */
  date?: DateInput;
  from?: DateInput;
  to?: DateInput;
  state?: RunState;
  /** Only those that are stale. */
  stale?: boolean;
  limit?: number;
  /** With false, only the ledger is read, which is quicker: no run has its times, version or `expired`. */
  times?: boolean;
}

export interface HistoryFilter {
  dagId?: string;
  /** With `dagId`: only the changes to that run, or to a range that holds it. */
  date?: DateInput;
  /** How far back, such as `7d`. */
  since?: string;
  /** Only the newest that many. */
  limit?: number;
}

export interface GridFilter extends Omit<RunFilter, 'dagId' | 'times'> {
  /** The longest wait for a worker to report the open runs. Default: until it is clear that none will. */
  waitMs?: number;
}

export interface GridColumn extends RunSummary {
  tasks: Record<string, TaskReport['state']>;
  /** The failed tasks that `allowFailure` keeps from failing the run. */
  allowedFailures?: string[];
  /** No worker reported the run in time, so `tasks` is empty or from an earlier call. */
  unanswered?: true;
}

export interface UnrunDates {
  dagId: string;
  /** The first and last logical date. */
  from: string;
  to: string;
  count: number;
}

export interface CalendarDay {
  /** Such as `2024-10-01`. */
  day: string;
  /** `missing` counts finished intervals that have no run. */
  counts: Partial<Record<RunState | 'missing', number>>;
  /** How many of those are stale. */
  stale?: number;
}

export interface StatusOptions {
  /** An earlier pass. */
  rerun?: number;
  /** `brief` leaves out outputs and items; `history` is `brief` with each task's attempts. Default `full`. */
  detail?: 'brief' | 'history' | 'full';
}

export interface LogOptions {
  /** Default: the latest. */
  attempt?: number;
  /** An earlier pass. */
  rerun?: number;
  follow?: boolean;
  signal?: AbortSignal;
}

export interface WaitOptions<Report> {
  onProgress?: (report: Report) => void;
  signal?: AbortSignal;
}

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

export interface PoolReport {
  name: string;
  slots: number;
  /** Such as `6/s`. */
  rate?: string;
  /** When the rate lets the first waiter start, if only that holds it up. */
  nextStart?: string;
  holders: PoolClaim[];
  /** The next to be served come first. A long line is cut short, and `waiting` is its full length. */
  waiters: PoolClaim[];
  waiting: number;
}

export interface PoolClaim {
  dagId: string;
  runId: string;
  task: string;
  priority: number;
  since: string;
  /** On a run's last listed waiter: at least this many more follow it. Each goes before any waiter that became ready later. */
  more?: number;
}

export interface AssetReport {
  name: string;
  producers: { dagId: string; taskId: string }[];
  consumers: string[];
  lastUpdate?: AssetEvent;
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

/** A DAG must fit all that is given. */
export interface FamilySelector {
  /** Ids, and globs such as `ingest.*`. One that begins with `!` leaves DAGs out. Default: every DAG. */
  ids?: readonly string[];
  /** It has every one of these. */
  tags?: readonly string[];
  owner?: string;
}

/**
 * What became of one DAG. It is `passedOver` if the change has nothing to do there, as for dates before its `start`.
 * It has an `error` if it passed the check, and the change then failed all the same.
 */
export type MemberResult<Result> = { dagId: string } & (
  | { result: Result; passedOver?: undefined; error?: undefined }
  | { result?: undefined; passedOver: string; error?: undefined }
  | { result?: undefined; passedOver?: undefined; error: string }
);

/**
 * Several DAGs, by id. Each method rejects if an id or glob matches nothing. A change is checked for every DAG, and
 * rejects with nothing changed if any refuses it.
 */
export interface Family {
  dags(): Promise<DagSummary[]>;
  /** Of all of them together, oldest first. */
  runs(filter?: Omit<RunFilter, 'dagId'>): Promise<RunSummary[]>;
  streamRuns(filter?: Omit<RunFilter, 'dagId'>): AsyncIterable<RunSummary>;
  gaps(range?: Partial<DateRange>): Promise<MemberResult<IsoInterval[]>[]>;

  backfill(options: BackfillOptions): Promise<MemberResult<BackfillReport>[]>;
  rerun(dates: DateInput | DateRange | undefined, options?: RerunOptions): Promise<MemberResult<RerunReport>[]>;
  mark(dates: DateInput | DateRange, options: MarkOptions): Promise<MemberResult<{ count: number }>[]>;
  pause(options?: Author): Promise<MemberResult<{ action: 'paused' }>[]>;
  resume(options?: Author): Promise<MemberResult<{ action: 'resumed' }>[]>;
}
