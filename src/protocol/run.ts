// What passes between a keeper and its runs. Every message may arrive twice, and is idempotent.
import type { Json } from '../base/json.js';
import type { Plan } from './plan.js';
import type { Interval } from '../timetable/types.js';
import type { MarkOrder } from './mark.js';
import { runId } from './names.js';
import type { Positioned } from './identity.js';
import type { AssetEvent, RunKind, RunOutcome, RunReason, TaskState } from './report.js';
import type { Guard, LeftBehind, Subject } from './reads.js';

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
  /** Fingerprints that show a change from the pass before: of outputs that `previous()` reads, and of skips and maps. */
  outputs?: Record<string, string>;
  /** It gives its place under `maxActiveRuns` back while it waits for other DAGs, or with `all`, for people too. */
  lends?: 'waits' | 'all';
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

/** Which tasks to run again. With no `tasks`, `failed` or `stale`, all of them. */
export interface Selection {
  /** Task ids, or items such as `match[acme]`. */
  tasks: string[];
  failed: boolean;
  descendants: boolean;
  ancestors: boolean;
  /** The tasks that made these reads, by key. The keeper fills it in for each run. */
  stale?: string[];
}

/** `seq` rises over a keeper's life. A run applies each once, and none after it has reported its end. */
export type RunOrder = { seq: number } & (
  | RerunOrder
  | MarkOrder
  | { type: 'track'; tasks: string[] }
  /** It has its place back. */
  | { type: 'resume' }
);

export interface RerunOrder {
  type: 'rerun';
  rerun: number;
  selection: Selection;
  /** Present if no person asked for it. */
  reason?: 'repair' | 'restate';
  /** The offset of the restate that it comes of. */
  lag?: number;
  /** The rerun of several dates that it is a part of. */
  backfillId?: string;
}

export const changesResults = ({ type }: RunOrder): boolean => type === 'rerun' || type === 'mark';

export const reasonOfOrder = ({ reason, selection }: RerunOrder): RunReason =>
  reason ?? (selection.stale ? 'repair' : 'rerun');

export const isWholeSelection = ({ tasks, failed, stale }: Selection): boolean =>
  tasks.length === 0 && !failed && !stale;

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
  /** It waits for other DAGs or for people, with nothing under way. */
  idle?: true;
  /** It has lent its place, and with `wanted`, has work that waits for the order `resume`. */
  lent?: 'out' | 'wanted';
  /** How often this pass has changed each of these: the tracked tasks that have ended, and at its end, the whole. */
  writes?: Record<Subject, number>;
  reading?: Reading;
  /** The first few that wait for a person. */
  approvals?: WaitingApproval[];
  /** It has ended, and some task called `warn`. */
  warned?: true;
  outcome?: RunOutcome;
  /** Temporal's id for this execution, if `temporal workflow reset` made it. */
  reset?: string;
}

/** What a run's results rest on, which decides whether they go stale and can be repaired. */
export interface Reading {
  /** By the key of each read that was accepted, the stamp of its earliest release. */
  stamps: Record<string, number>;
  guards?: Guard[];
  /** The first few tasks that used their `idempotencyKey`. */
  keyed?: string[];
  /** Some tasks read older results of others than the run now has. The tracked tasks in `spared` lie below none. */
  behind?: { cause: LeftBehind; spared: string[] };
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

/** What a run asks of the keeper of the DAG it waits for, or of its own for `dependsOnPast` and `previous()`. */
export interface Watch {
  /** The waiting run's workflow id. */
  runId: string;
  /** Unique within that run. The keeper sends it back in a `Release` once the wait is over. */
  token: string;
  awaits:
    /** With `bounded`, time outside the DAG's `start` and `end` is not needed. */
    | { kind: 'cover'; interval: Interval; task?: string; lookback?: number; bounded?: true }
    | { kind: 'past'; logicalDate: number; task: string }
    /** The latest date before `before` with a success of the task. With `strict`, a failure there is waited for. */
    | { kind: 'previous'; logicalDate: number; task: string; before: number; strict?: true };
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
  /** A notice with a higher stamp tells of a change that the run has not read. */
  stamp?: number;
  /** For `previous()`: the pass that may have the output. With none, no earlier date has. */
  found?: EarlierPass;
}

export interface EarlierPass {
  logicalDate: number;
  runId: string;
  rerun: number;
}

export const RUN_SIGNALS = {
  orders: 'orders',
  releases: 'releases',
  upstreamDeleted: 'forsaken',
  buildMissing: 'buildMissing',
} as const;
export const KEEPER_SIGNALS = { progress: 'progress', watches: 'watches', corrections: 'corrections' } as const;
export const MEMO_KEY = 'tempodag';
