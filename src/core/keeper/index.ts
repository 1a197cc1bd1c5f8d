export { forgetInFlight, type StartResult } from './active.js';
export { describeUndelivered, failuresOfDag, failuresOfRun } from './alerts.js';
export { awaitedAssets, runOfEvents } from './assets.js';
export { attentionItems } from './attention/items.js';
export { countTroubles } from './attention/own.js';
export { describeSpan, endedCount, findBackfill } from './backfill.js';
export { owed, upcoming } from './catchup.js';
export { type Command, ordersMessage, type PassRequest, type ReleaseDelivery } from './commands.js';
export { copied, type CopyResult, takeFound, worthCopying } from './copy.js';
export { staleEntries } from './corrections/describe.js';
export { stalenessOf } from './corrections/causes.js';
export { type DagAndPlan, foreseeRepairs, type Redone } from './corrections/foresee.js';
export { changedReads } from './corrections/progress.js';
export { explainStale } from './corrections/explain.js';
export { lifeOf, needed, shortfall } from './coverage.js';
export { activeOn, backfillsOf, queuedEntries, shareOf } from './demand.js';
export { createLedger, deploy, replaceLostLedger } from './deploy.js';
export {
  ALL_DATES,
  countAll,
  countDates,
  dateEntriesOf,
  eligibleAt,
  firstDateEntry,
  intervalOf,
  lastDateEntry,
  onlyDate,
  slice,
} from './entry.js';
export { describeMissing, explainAssets, explainRetired, explainWait } from './explain.js';
export { classifyFiring, type Firing } from './firing.js';
export { type DeploymentMark, deploymentMark, isMarked, isSuperseded } from './follow.js';
export type { DagHeader } from './header.js';
export {
  DRAIN_MS,
  type Keeper,
  openKeeper,
  successorOf,
  takeNews,
  takeSignal,
  takeTurn,
  takeWaiting,
} from './inbox.js';
export { apply, decide, type News } from './keeper.js';
export { heldBy, idOfSpan, isSplit, type Location, locate, sizeOf, spanOf } from './locate.js';
export { type KeeperStart, memoOf, type PackedLedger, packLedger, unpackLedger } from './memo.js';
export { migrateDeployment, migrateLedger } from './migrate.js';
export { unsentReleases } from './outgoing.js';
export { markable } from './operator.js';
export { type Batch, batchOf, hasExpired, judgeStart, startOf } from './passes.js';
export { type BackfillPatch, type Patch, type Patches, unfinishedWarning } from './patches.js';
export { describeSplit, refuse, showDate, withinLimit } from './refusals.js';
export { type FoundRun, knowsPass, restore } from './restore.js';
export { refuseIfRetired } from './retirement.js';
export { same } from './same.js';
export type { RequestReading } from './schedule-requests.js';
export {
  type ActiveRun,
  type Backfill,
  type DateEntry,
  type Entry,
  type HistoryPosition,
  isRetired,
  type Ledger,
  type RunEntry,
  type TickRange,
} from './state.js';
export { stoppedBy } from './stops.js';
export { partlyMarked, stateOf, summaryOf } from './summary.js';
export { CATCHUP_WINDOW_MS, type ScheduleStatus } from './ticks.js';
export {
  bounds,
  dateEntryHolding,
  dateEntryOn,
  finished,
  intersect,
  latestFinished,
  runsIn,
  timeline,
} from './timeline.js';
export { isOpenTrigger, knownTrigger, repeatedTrigger } from './trigger-ids.js';
export type { KnownTrigger } from './state.js';
export { currentWarnings } from './warnings.js';
export type { LookedUp } from './watches.js';
export { isSameRun, oneDatePerRun, runsToMake } from './widths.js';
export { dagsRead } from './corrections/hear.js';
export { runIdsOf } from './locate.js';
export { choreTime } from './chores.js';
