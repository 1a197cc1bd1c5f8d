// All that a keeper knows. It is stored in Temporal, so a change needs a step in `migrate.ts`.
import type { Json } from '../../base/json.js';
import type { AssetEvent, Decision, RunKind, RunOutcome } from '../../protocol/report.js';
import type { Outbox } from '../../protocol/outbox.js';
import type { Reading, Release, RunOrder, TrackedOutcome, WaitingApproval, Watch } from '../../protocol/run.js';
import type { CallbackRequest } from '../../protocol/work.js';
import type { Interval, TickRule } from '../../timetable/types.js';
import type { DagHeader } from './header.js';
import type { Dates, Mark, Reprocess, UndeliveredAlert } from '../../protocol/requests.js';
import type { CorrectionsMessage, Notice, Span, Unsettled } from '../../protocol/corrections.js';
import type { Guard, LeftBehind, Subject } from '../../protocol/reads.js';

export interface Ledger {
  format: number;
  project: string;
  dag: DagHeader;
  deployedAt: number;
  /** A deploy started the keeper, and is not known to have created the Schedule. Until it is, nothing is decided. */
  provisional?: true;
  /** A client said at `since` that it was about to write this deployment to the Schedule. */
  expected?: { deployedAt: number; since: number };
  /** This ledger only stands in until a worker has looked for the real one: in that ended `execution`, or the store. */
  restoring?: { execution?: string };
  /** What the workers call the store, once they have copied the ledger to it. */
  store?: string;
  /** Runs that started earlier belong to a deleted DAG of the same id. Set when the keeper first wakes. */
  bornAt?: number;
  /** The latest time for which it was retired, with no `until` while it still is. */
  retirement?: { since: number; until?: number };
  /** Every schedule that has cut an entry. */
  rules: TickRule[];
  /** In order, never overlapping. Time that none of them holds is cut by today's schedule. */
  intervals: Entry[];
  /** The runs made without a time schedule, in order, one to an entry. */
  instants: Entry[];
  /** The schedule has dealt with every logical date before this one. Only `dropUnwanted` moves it back. */
  cursor?: number;
  /** The latest few stretches that an outage made the schedule pass over, oldest first. */
  missed?: Dates[];
  schedule: ScheduleKnowledge;
  active: ActiveRun[];
  backfills: Backfill[];
  /** The newest triggers that had an id, and all whose pass has yet to end. Oldest first. */
  triggers?: KnownTrigger[];
  watches: Watch[];
  outbox: Outbox<Outgoing>;
  /** The tasks whose outcomes are recorded, because another run may wait for them. */
  tracked: string[];
  /** Asset events that no run has consumed. */
  events: AssetEvent[];
  /** The last delivery from each asset's workflow. */
  deliveries: { asset: string; source: string; seq: number }[];
  /** Deadlines have been judged for the dates before `cursor`, and count from `since` at the earliest. */
  deadlines?: { cursor: number; since: number };
  /** The last stamp given to a notice or a release. */
  stamp?: number;
  /** Present once another DAG has waited for this one. Those DAGs' keepers are the outbox's subscribers. */
  readers?: Readers;
  /** What has run again since the ledger left format 1, for readers that make themselves known before `until`. */
  sinceFormat1?: { until: number; changed: Span[] };
  /** The DAGs that its runs read. Its own id stands for `previous()`. */
  upstream?: Upstream[];
  /** For tracked tasks, the reads that are not above them. `of` names the Plan and tasks that this was worked out for. */
  unread?: { of: string; reads: Record<Subject, string[]> };
  /** Since when some flagged run has had no alert. */
  flaggedSince?: number;
  /** For each offset of `restate`, the dates before `cursor` have had their turn. */
  restates?: { lag: number; cursor: number }[];
  /** The last `seq` given to an order. */
  seq: number;
  warnings: Warning[];
  /** The newest few, oldest first. */
  alerts?: UndeliveredAlert[];
  /** What is in flight and belongs to no one pass. `telling` has a run's date for each order or cancel on its way. */
  busy: { checkingSince?: number; inspecting?: true; lookingUp?: true; readingRequests?: true; telling?: number[] };
}

export interface Readers {
  /** What has run again since the last notice. */
  changed: Span[];
  /** Notices that some reader has yet to answer. Their time counts as busy until then, or until `until`. */
  unanswered: { stamp: number; until: number; changed: Span[] }[];
  /** As of the last notice, and when that was posted. */
  told?: Unsettled;
  toldAt: number;
  /** The stamp of the last notice that asked for an answer, and each reader's last answer. */
  asked: number;
  heard: { dag: string; stamp: number }[];
}

export interface Upstream {
  dag: string;
  /** Of its last notice. Absent until its keeper has answered `askedAt`. */
  stamp?: number;
  askedAt?: number;
  unsettled?: Unsettled;
  /** What has run again, for as long as that leaves some run here stale. It is only for people to read. */
  changed: Span[];
  /** Its notices that are answered once this DAG's own readers have answered `after`. At most two. */
  owed?: { stamp: number; after?: number }[];
}

/** One reason why a run is stale. */
export interface Cause {
  /** The key of a read, or `OWN_TASKS`. */
  read: string;
  /** What it read is itself stale, and may yet turn out unchanged. */
  inherited?: true;
  lag?: number;
  flag?: LeftBehind | 'upstream' | 'deleted';
  /** For `OWN_TASKS`: the tracked tasks that it does not concern. */
  spared?: string[];
}

/** It is a cause for a run that accepted the read before `stamp`. */
export interface OpenCause extends Cause {
  stamp: number;
  /** A repair has been ordered for it. */
  tried?: true;
}

export const isRetired = ({ retirement }: Ledger): boolean =>
  retirement !== undefined && retirement.until === undefined;

/** For what may have waited long for a worker, and is judged by its own time. */
export const wasRetiredAt = ({ retirement }: Ledger, time: number): boolean =>
  retirement !== undefined && time >= retirement.since && time < (retirement.until ?? Infinity);

/** A stretch of time whose logical dates are `from` and each tick of its rule before `to`. */
export interface Entry {
  from: number;
  to: number;
  /** A position in `Ledger.rules`. An entry without one holds a single date. */
  rule?: number;
  /** Only an instant has this: its run's interval. */
  interval?: Interval;
  /** What is true of the run at each of its dates. Entries share these, so one is replaced and never changed. */
  run?: DateStatus;
}

/** An entry that holds one date. */
export type DateEntry = Entry;

/** An entry that holds the dates of one run: one, or a wide run's. */
export type RunEntry = Entry;

/** Wide runs of `size` dates each, laid end to end, one of which begins at `origin`. So their entries can merge. */
export interface Width {
  origin: number;
  size: number;
}

/** `absent`: the run was made without that task. */
export type TaskOutcome = TrackedOutcome | 'absent';

export interface DateStatus {
  kind: RunKind;
  backfillId?: string;
  /** The count of the latest pass. Absent until one has started. */
  rerun?: number;
  /** Present if that pass was a wide run's. */
  wide?: Width;
  /** The last other wide run that it was in, where its earlier passes are. */
  wasWide?: Width;
  /** In place of `rerun`, where the date has left the run that it had. Its next pass counts on from this. */
  lastPass?: number;
  outcome?: RunOutcome;
  tasks?: Record<string, TaskOutcome>;
  marked?: Decision;
  /** The keys of the reads that its results rest on, and the rest of its `Reading`. */
  reads?: string[];
  guards?: Guard[];
  keyed?: string[];
  stale?: Cause[];
  /** It is flagged, or its repair is held back by a failure, and that has been said. */
  alerted?: true;
  /** A task of its latest pass called `warn`. */
  warned?: true;
  /** Why it failed, if Temporal refused to start its latest pass. */
  refused?: string;
  /** The latest reset in Temporal that has been taken in. */
  reset?: string;
  running?: true;
  /** Present while it is queued. */
  demand?: Demand;
}

/** Everyone who is asking for a queued run. It is dropped when the last of them withdraws. */
export interface Demand {
  scheduled?: true;
  triggered?: true;
  /** How many triggers asked for it. */
  triggers?: number;
  backfills?: string[];
  /** Reruns and marks. With no other asker, the earlier results are kept. */
  orders?: RunOrder[];
  params?: Json;
  assetEvents?: AssetEvent[];
}

export interface PassName {
  runId: string;
  rerun: number;
}

export interface ActiveRun {
  /** Its dates, as they were while queued. */
  slot: RunEntry;
  pass: number;
  rerun: number;
  /** `due` waits for `checkAt` to be started, or started again. */
  phase: 'due' | 'starting' | 'open';
  /** It is `open`, but has yet to report or be looked at. The memo shows it as `due`, which saves writing that. */
  unseen?: true;
  since: number;
  /** When to start it if it is `due`, and when to see whether it was terminated if it is `open`. */
  checkAt: number;
  /** The backfills that count its outcome. */
  backfills: string[];
  /** For each of those that joined a wide run, how many of its dates that one asked for. */
  shares?: Record<string, number>;
  /** A trigger, a rerun or the schedule joined it after it was admitted, so it outlives a cancelled backfill. */
  shared?: true;
  /** Its dates are not those of the run that they had, so it starts from nothing. */
  regrouped?: true;
  /** The pass whose params it must keep. */
  paramsFrom?: PassName;
  /** A rerun of every task has joined it. */
  wholeRerun?: true;
  /** Kept until the run reports them applied. Those up to `sent` are on their way. */
  orders: RunOrder[];
  sent: number;
  serial: number;
  tasks: Record<string, TrackedOutcome>;
  stalled: boolean;
  stalledOn?: string[];
  approvals?: WaitingApproval[];
  /** As it last reported. */
  idle?: true;
  lent?: 'out' | 'wanted';
  writes?: Record<Subject, number>;
  reading?: Reading;
  /** What changed before it began, or has since. */
  causes?: OpenCause[];
  /** What its reruns mean for its readers: those of `--only` flag them, and those of a restate wait for the rest. */
  passesOn?: Pick<Span, 'lag' | 'flagged'> & { repairs?: true };
  /** It began under format 1, which counted no writes. */
  format1?: true;
  reset?: string;
  /** Since when each try to start it has met an error. */
  failingSince?: number;
  stop?: { sent: boolean; mark?: Mark };
}

/** A letter in the outbox: to a run whose wait is over, to the workflow that is to deliver an alert, or to a keeper. */
export type Outgoing =
  | ({ type: 'release' } & Release)
  | { type: 'alert'; request: CallbackRequest }
  | ({ type: 'notice' } & Notice)
  | ({ type: 'answer' } & Pick<CorrectionsMessage, 'reads' | 'heard'>);

/** With neither `queued` nor `pass`, it was called off before it began. */
export interface KnownTrigger {
  /** Short hashes. */
  id: string;
  params?: string;
  date: number;
  queued?: true;
  pass?: number;
}

export interface Backfill {
  id: string;
  /** Its first and last logical date. */
  first: number;
  last: number;
  reprocess: Reprocess;
  reverse: boolean;
  /** It is a rerun of several dates, so each keeps the results that were not chosen. */
  rerun?: true;
  maxActive?: number;
  intervalsPerRun?: number;
  total: number;
  kept: number;
  ended: Record<RunOutcome, number>;
  /** Those of `ended.cancelled` that went on for other requests. */
  leftToOthers?: number;
  cancelled?: true;
  createdAt: number;
  endedAt?: number;
  /** Only for one made of ticks that Temporal sent one by one: when the latest came. */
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
  /** When the latest pause was found to be over, or the ledger was restored. */
  interruptedAt?: number;
  /** Read the Schedule's requests at this time. */
  readAt?: number;
  requests: ScheduleRequests;
  /** Temporal's count of ticks that a server outage swallowed. */
  missed: number;
  /** Each tick after this time has fired live and is in `liveTicks`, or has yet to. */
  firingSince: number;
  /** So has each tick in this stretch, which a check found unbroken. It outlasts a later pause, change or outage. */
  unbroken?: { after: number; until: number };
  /** The latest few live ticks. A second firing for one of them is a person's. */
  liveTicks: number[];
  /** Punctual ticks that came during a pause: a person's, unless the next check finds the pause over. */
  doubtfulTicks: number[];
}

/** How far the keeper has got with the backfills and triggers that people sent to the Schedule. */
export interface ScheduleRequests {
  /** The Schedule's history has been read up to here. */
  position: HistoryPosition;
  /** Requests until this time were handled without that history, or by another ledger. */
  handledUntil?: number;
  /** That other ledger was lost. It took up each backfill whole, so one is left to do only if its first tick comes. */
  lost?: true;
  /** The latest trigger among those. One up to then still runs if its firing comes. */
  earlierTriggersUntil?: number;
  /** The latest few backfills in the history, oldest first. */
  ranges: KnownRange[];
  /** Firings that wait for the next read. */
  heard: Firings;
  /** Firings from before the read that is under way, which it therefore explains. */
  due: Firings;
  lastReadAt?: number;
  /** Since when reads have found a tick's workflow open. */
  openSince?: number;
  /** Temporal's count of firings dropped by an overlap policy, if it is known. */
  skipped?: number;
  /** When the latest firing that a read has shown was started. */
  startedUntil: number;
  /** Without the history: the latest backfill whose range was found by counting. */
  counted?: CountedRange;
  /** Without the history: how long a lone tick waits for others. */
  loneUntil?: number;
}

/** An event of the workflow that runs the Schedule, or before any has been read, only a time. */
export interface HistoryPosition {
  time: number;
  execution?: string;
  event?: number;
}

/** Both ends are included. */
export interface TickRange {
  first: number;
  last: number;
}

export interface KnownRange extends TickRange {
  /** When it was sent. */
  at: number;
  /**
   * Present if it was sent before `handledUntil`. A tick inside it then asks for itself (`each`), for all that follow
   * it too (`rest`), or only if it is the first, for everything (`whole`).
   */
  owed?: 'each' | 'rest' | 'whole';
}

export interface CountedRange extends TickRange {
  backfillId?: string;
  /** When the first tick of its latest batch was started, and whether that workflow may still be open. */
  startedAt: number;
  open: boolean;
  /** When it last grew. */
  at: number;
}

export interface Firings {
  ticks: TickRange[];
  triggers: number[];
  /** There were more than can be kept. */
  overflowed?: true;
}

export interface Warning {
  message: string;
  at: number;
  /** A backfill that takes in this date answers it. */
  date?: number;
  /** It says that the run at `date` has not succeeded, and so goes once that has. */
  unmet?: true;
}
