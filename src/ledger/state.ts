// All that a keeper knows. It is stored in Temporal, so a change needs a step in `migrate.ts`.
import type { Json } from '../plan/json.js';
import type { AssetEvent, Decision, RunKind, RunOutcome } from '../protocol/report.js';
import type { RunOrder, TrackedOutcome, Watch } from '../protocol/run.js';
import type { Interval, TickRule } from '../timetable/types.js';
import type { DagHeader } from './header.js';

export interface Ledger {
  format: number;
  project: string;
  dag: DagHeader;
  deployedAt: number;
  /** Runs that started earlier belong to a deleted DAG of the same id. Set when the keeper first wakes. */
  bornAt?: number;
  /** Every schedule that has cut an entry. */
  rules: TickRule[];
  /** In order, never overlapping. Time that none of them holds is cut by today's schedule. */
  intervals: Entry[];
  /** The runs made without a time schedule, in order, one to an entry. */
  instants: Entry[];
  /** The schedule has dealt with every logical date before this one. Only `dropUnwanted` moves it back. */
  cursor?: number;
  schedule: ScheduleKnowledge;
  active: ActiveRun[];
  backfills: Backfill[];
  watches: Watch[];
  /** The tasks whose outcomes are recorded, because another run may wait for them. */
  tracked: string[];
  /** Asset events that no run has consumed. */
  events: AssetEvent[];
  /** The last delivery from each asset's workflow. */
  deliveries: { asset: string; source: string; seq: number }[];
  /** Deadlines have been judged for the dates before `cursor`, and count from `since` at the earliest. */
  deadlines?: { cursor: number; since: number };
  /** The last `seq` given to an order. */
  seq: number;
  warnings: Warning[];
  /** The activities in flight that belong to no one run. */
  busy: { checkingSince?: number; inspecting?: true; lookingUp?: true };
}

/** A stretch of time whose logical dates are `from` and each tick of its rule before `to`. */
export interface Entry {
  from: number;
  to: number;
  /** A position in `Ledger.rules`. An entry without one holds a single date. */
  rule?: number;
  /** Only an instant has this: its run's interval. */
  interval?: Interval;
  /** What is true of the run at each of its dates. Entries share these, so one is replaced and never changed. */
  run?: Run;
}

export interface Run {
  kind: RunKind;
  backfillId?: string;
  /** The count of the latest pass. Absent until one has started. */
  rerun?: number;
  outcome?: RunOutcome;
  tasks?: Record<string, TrackedOutcome>;
  marked?: Decision;
  running?: true;
  /** Present while it is queued. */
  demand?: Demand;
}

/** Everyone who is asking for a queued run. It is dropped when the last of them withdraws. */
export interface Demand {
  scheduled?: true;
  triggered?: true;
  backfills?: string[];
  /** Reruns and marks. With no other asker, the earlier results are kept. */
  orders?: RunOrder[];
  params?: Json;
  assetEvents?: AssetEvent[];
}

export interface ActiveRun {
  /** Its entry as it was while queued. */
  slot: Entry;
  pass: number;
  rerun: number;
  /** `due` waits for `checkAt` to be started, or started again. */
  phase: 'due' | 'starting' | 'open';
  since: number;
  /** When to start it if it is `due`, and when to see whether it was terminated if it is `open`. */
  checkAt: number;
  /** The backfills that count its outcome. */
  backfills: string[];
  /** A trigger, a rerun or the schedule joined it after it had its place, so it outlives a cancelled backfill. */
  shared?: true;
  /** Kept until the run reports them applied. Those up to `sent` are on their way. */
  orders: RunOrder[];
  sent: number;
  serial: number;
  tasks: Record<string, TrackedOutcome>;
  stalled: boolean;
  stop?: { sent: boolean; mark?: Mark };
}

export interface Mark {
  as: 'success' | 'failed';
  decision: Decision;
}

export type Reprocess = 'none' | 'failed' | 'all';

export interface Backfill {
  id: string;
  /** Its first and last logical date. */
  first: number;
  last: number;
  reprocess: Reprocess;
  reverse: boolean;
  maxActive?: number;
  total: number;
  kept: number;
  ended: Record<RunOutcome, number>;
  cancelled?: true;
  createdAt: number;
  endedAt?: number;
  /** Only for one made of ticks from Temporal's CLI: when the latest came. */
  lastTickAt?: number;
}

/** The Temporal Schedule alone says whether a DAG is paused, and it tells nobody of a change. */
export interface ScheduleKnowledge {
  checkedAt: number;
  pausedSince?: number;
  /** Check at this time, whether or not a run is due. */
  recheckAt?: number;
  /** A deploy or pause has come since the cursor last moved, so `catchup` applies. */
  interrupted: boolean;
  /** Temporal's count of ticks dropped by an overlap policy. */
  dropped: number;
  /** When a higher count was first seen, while the warning for it waits for `backfilledTick`. */
  droppedSeenAt?: number;
  /** Temporal's count of ticks that a server outage swallowed. */
  missed: number;
  /** Each tick after this time has fired live and is in `liveTicks`, or has yet to. */
  firingSince: number;
  /** So has each tick in this stretch, which a check found unbroken. It outlasts a later pause, change or outage. */
  unbroken?: { after: number; until: number };
  /** The latest tick of a backfill from Temporal's CLI, which the dropped ones follow, until they are counted. */
  backfilledTick?: number;
  /** The latest few live ticks. A second firing for one of them is a person's. */
  liveTicks: number[];
  /** Punctual ticks that came during a pause: a person's, unless the next check finds the pause over. */
  doubtfulTicks: number[];
}

export interface Warning {
  message: string;
  at: number;
  /** A backfill that takes in this date answers it. */
  date?: number;
}
