import type { AttentionItem } from '../../protocol/attention.js';
import type { Dag } from '../../define/spec/dag.js';
import type { Author, HistoryEntry } from '../../protocol/history.js';
import type { AssetEvent, Explanation, IsoInterval, RunReport, RunSummary, TaskReport } from '../../protocol/report.js';
import type { Fault } from '../../protocol/fault.js';
import type { DateInput, DateRange } from './dates.js';
import type { DeployOptions, DeployReport, DeploysOptions, DeploySummary } from './deploys.js';
import type { Family, FamilySelector } from './family.js';
import type {
  ApproveOptions,
  BackfillOptions,
  BackfillReport,
  EmitOptions,
  ExecutedRun,
  ExecuteOptions,
  MarkOptions,
  MarkReport,
  PruneReport,
  RerunOptions,
  RerunPreview,
  RerunReport,
  TriggerOptions,
} from './changes.js';
import type {
  AssetReport,
  AttentionFilter,
  CalendarDay,
  DagDetail,
  DagOverview,
  DagSummary,
  GridColumn,
  GridFilter,
  HistoryFilter,
  LogOptions,
  PoolReport,
  RunFilter,
  RunStats,
  ShareRead,
  StatsFilter,
  StatusOptions,
  UnrunDates,
  WaitOptions,
} from './reads.js';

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
  approve(dagId: string, date: DateInput, task: string, options?: ApproveOptions): Promise<{ logicalDate: string }>;
  cancel(dagId: string, date: DateInput, options?: Author): Promise<{ logicalDate: string }>;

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
