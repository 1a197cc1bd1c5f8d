// What passes between a keeper and its runs. Every message may arrive twice, and is idempotent.
import type { Json } from '../base/json.js';
import type { Plan } from './plan.js';
import type { Interval } from '../timetable/types.js';
import type { MarkOrder } from './mark.js';
import { runId } from './names.js';
import type { Positioned } from './identity.js';
import type { AssetEvent, RunKind, RunOutcome, RunReason, TaskState } from './report.js';

export interface RunIdentity {
  dagId: string;
  /** Epoch milliseconds. It equals `interval.start`, except in a run started by assets. */
  logicalDate: number;
  interval: Interval;
  /** Only for a wide run: how many of the schedule's intervals make up its own. */
  intervals?: number;
  timezone: string;
  /** The keeper's offsets for the time around the interval. */
  offsets?: string;
  kind: RunKind;
  backfillId?: string;
  rerun: number;
  /** Why the latest `rerun` began. Read it with `reasonOfRun`. */
  reason?: RunReason;
}

export const reasonOfRun = ({ reason, rerun, kind }: RunIdentity): RunReason => reason ?? (rerun > 0 ? 'rerun' : kind);

/** Where a wide run's interval ends. */
export const untilOf = ({ interval, intervals }: RunIdentity): number | undefined => intervals && interval.end;

export const idOfRun = (run: RunIdentity): string => runId(run.dagId, run.logicalDate, untilOf(run));

/** Starts a pass of a run. */
export interface RunStart {
  format: number;
  project: string;
  plan: Plan;
  run: RunIdentity;
  /** As the person gave them. Each task's schema adds its defaults. */
  params?: Json;
  assetEvents?: AssetEvent[];
  /** Present if the run began under format 1. Every later pass carries it on. */
  positioned?: Positioned[];
  /** For a pass that starts from nothing: each approval's earlier attempts, so that no two askings share a number. */
  asked?: Record<
    string,
    { state: TaskState; rerun?: number; queuedAt?: number; startedAt?: number; endedAt?: number }[]
  >;
  /** Tasks whose outcomes the keeper wants as soon as they are known. */
  tracked: string[];
  /** Applied to the earlier pass's results, or to a fresh run if none come with them, before anything starts. */
  orders: RunOrder[];
  /** It was cancelled on its way here, so only teardowns start. */
  cancelled?: true;
  /** There is no keeper, as under `tempodag run`: nothing is reported or announced, and no other run is awaited. */
  standalone?: true;
  /** Run just this task, on these inputs. */
  only?: { task: string; inputs: Record<string, Json> };
}

/** Which tasks to run again. With no `tasks` and no `failed`, all of them. */
export interface Selection {
  /** Task ids, or items such as `match[acme]`. */
  tasks: string[];
  failed: boolean;
  descendants: boolean;
  ancestors: boolean;
}

/** `seq` rises over a keeper's life. A run applies each once, and none after it has reported its end. */
export type RunOrder = { seq: number } &
  /** With no `reason`, a person asked for it. */
  (
    | { type: 'rerun'; rerun: number; selection: Selection; reason?: 'repair' | 'restate' }
    | MarkOrder
    | { type: 'track'; tasks: string[] }
  );

export const isWholeSelection = ({ tasks, failed }: Selection): boolean => tasks.length === 0 && !failed;
export const isWholeRerun = (order: RunOrder): boolean => order.type === 'rerun' && isWholeSelection(order.selection);

/** The signal `orders`, from a keeper to an open run. A rerun or mark comes with the current Plan. */
export interface OrdersMessage {
  orders: RunOrder[];
  plan?: Plan;
  /** From a client, ahead of the keeper's order for the same mark, which then finds nothing to change. */
  ahead?: MarkOrder;
}

/** `failed` stands for every end other than success and skipping. */
export type TrackedOutcome = 'success' | 'skipped' | 'failed';

/** The signal `progress`, from a run to its keeper. Each one is whole, and a higher `serial` replaces a lower. */
export interface RunProgress {
  logicalDate: number;
  /** Only for a wide run. */
  intervals?: number;
  /** The `rerun` that this pass started with. */
  pass: number;
  serial: number;
  /** The current count, which an order may have raised. */
  rerun: number;
  /** The highest `seq` applied, or 0. */
  applied: number;
  /** The tracked tasks that have ended. */
  tasks: Record<string, TrackedOutcome>;
  /** Nothing but its past holds it up, so it may lend its capacity to an earlier date. */
  stalled: boolean;
  /** The tokens of those waits. Once the keeper has ended one of them, this report is out of date. */
  stalledOn?: string[];
  /** The first few that wait for a person. */
  approvals?: WaitingApproval[];
  /** It has ended, and some task called `warn`. */
  warned?: true;
  outcome?: RunOutcome;
  /** Temporal's id for this execution, if `temporal workflow reset` made it. */
  reset?: string;
}

export interface WaitingApproval {
  task: string;
  /** The start of what it asks. */
  message?: string;
}

/** What a keeper finds when it looks at a run that has closed. */
export interface LastReport extends RunProgress {
  /** A sentence with the reason, if it did not end by itself. */
  terminated?: string;
}

/** What a run asks of the keeper of the DAG it waits for, or to its own for `dependsOnPast`. */
export interface Watch {
  /** The waiting run's workflow id. */
  runId: string;
  /** Unique within that run. The keeper sends it back in a `Release` once the wait is over. */
  token: string;
  awaits: { kind: 'cover'; interval: Interval; task?: string } | { kind: 'past'; logicalDate: number; task: string };
}

export type Unwatch = Pick<Watch, 'runId' | 'token'>;

/** With no `awaits`, the run gives up that wait. */
export type WatchChange = Pick<Watch, 'token'> & Partial<Pick<Watch, 'awaits'>>;

/** The signal `watches`, from a run to a keeper. Release 1 sent each change alone, as `watch` or `unwatch`. */
export interface WatchesMessage {
  runId: string;
  changes: WatchChange[];
}

/** The memo `tempodag` of a run's workflow. Whoever starts the run sets it, and the run keeps it current. */
export interface RunMemo {
  pass: number;
  rerun: number;
  version: string;
  build?: string;
  /** Set once it has continued as new, when Temporal's start time is no longer the pass's. */
  startedAt?: number;
  /** With `startedAt`, in a pass that only marked tasks: when the run did its work. */
  endedAt?: number;
}

/** The signal `releases` lists these. Release 1 sent each token alone, as `released`. */
export interface Release {
  token: string;
  /** Why the wait can never be met: its DAG is retired. */
  failure?: string;
}

export const RUN_SIGNALS = {
  orders: 'orders',
  releases: 'releases',
  upstreamDeleted: 'forsaken',
  buildMissing: 'buildMissing',
} as const;
export const KEEPER_SIGNALS = { progress: 'progress', watches: 'watches' } as const;
export const MEMO_KEY = 'tempodag';
