import type { Json } from '../../base/json.js';
import type { OnChange, TaskKind, TriggerRule } from '../../protocol/plan.js';
import type {
  AssetEvent,
  CallbackFailure,
  IsoInterval,
  RunState,
  RunSummary,
  TaskReport,
} from '../../protocol/report.js';
import type { ParamField } from '../../protocol/param-field.js';
import type { DateInput } from './dates.js';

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

export interface PoolReport {
  name: string;
  slots: number;
  /** Such as `6/s`. */
  rate?: string;
  /** When the rate lets the first waiter start, if only that holds it up. */
  nextStart?: string;
  holders: PoolClaim[];
  /** The next to be served come first. A long list is cut short, and `waiting` counts them all. */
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
