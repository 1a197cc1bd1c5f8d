// What passes between a keeper and its runs. Every message may arrive twice, and is idempotent.
import type { Json } from '../base/json.js';
import type { Plan } from './plan.js';
import type { Interval } from '../timetable/types.js';
import type { MarkOrder } from './mark.js';
import type { Positioned } from './identity.js';
import type { AssetEvent, RunKind, RunOutcome } from './report.js';

export interface RunIdentity {
  dagId: string;
  /** Epoch milliseconds. It equals `interval.start`, except in a run started by assets. */
  logicalDate: number;
  interval: Interval;
  timezone: string;
  /** The keeper's offsets for the time around the interval. */
  offsets?: string;
  kind: RunKind;
  backfillId?: string;
  rerun: number;
}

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
export type RunOrder = { seq: number } & (
  { type: 'rerun'; rerun: number; selection: Selection } | MarkOrder | { type: 'track'; tasks: string[] }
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
  outcome?: RunOutcome;
}

/** The signal `watch`, from a run to the keeper of the DAG it waits for, or to its own for `dependsOnPast`. */
export interface Watch {
  /** The waiting run's workflow id. */
  runId: string;
  /** Unique within that run. The keeper sends it back in the signal `released` once the wait is over. */
  token: string;
  awaits: { kind: 'cover'; interval: Interval; task?: string } | { kind: 'past'; logicalDate: number; task: string };
}

/** The signal `unwatch`, when a run gives up a wait. */
export type Unwatch = Pick<Watch, 'runId' | 'token'>;

/** The memo `tempodag` of a run's workflow. Whoever starts the run sets it, and the run keeps it current. */
export interface RunMemo {
  pass: number;
  rerun: number;
  version: string;
  /** Set once it has continued as new, when Temporal's start time is no longer the pass's. */
  startedAt?: number;
}

/** The signal `waitFailed`, from the keeper of a retired DAG to a run that waits for what it will never have. */
export interface WaitFailed {
  token: string;
  reason: string;
}

export const RUN_SIGNALS = {
  waitFailed: 'waitFailed',
  orders: 'orders',
  released: 'released',
  upstreamDeleted: 'forsaken',
} as const;
export const KEEPER_SIGNALS = { progress: 'progress', watch: 'watch', unwatch: 'unwatch' } as const;
export const MEMO_KEY = 'tempodag';
