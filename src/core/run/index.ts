export { askedIn, planOfPass } from './begin.js';
export { ASK_QUERY, DECIDE_UPDATE, RECORD_MEMO_KEY, RUN_FAILED } from './channels.js';
export { ClaimOutbox } from './claim-outbox.js';
export { recordBefore } from './earlier.js';
export { timesOf } from './state.js';
export { type Blocked, blockedInRerun, followersOfMark } from './trials.js';
export { Heap } from './heap.js';
export { lastReportOf, outcomeOfTask, outputForLater } from './inspection.js';
export { migrateRecord } from './migrate.js';
export { splitName } from './names.js';
export { sharedInputs } from './requests.js';
export { givesOutput } from './needs.js';
export type { Node } from './node.js';
export { describeFailure } from './outcome.js';
export { type Outlook, outlookUnder } from './outlook.js';
export { unfitTasks } from './moving.js';
export { type PassSummary, summaryOfPass } from './pass-summary.js';
export { answer, type Answer, type Detail, type Question, type Reply, type Topic } from './questions.js';
export {
  asTerminated,
  mustMove,
  namesIn,
  type MarkPreview,
  previewMark,
  previewRerun,
  readRecord,
  type RunRecord,
} from './record.js';
export { afterTry, newsOf } from './redelivery.js';
export { afterRejoin, waitForKept } from './rejoin.js';
export { Renewal } from './renewal.js';
export type { Started } from './report.js';
export {
  apply,
  type Command,
  type Continued,
  isOver,
  type LaneKind,
  type LiveRun,
  nextWake,
  nextWork,
  readyLanes,
  recordOf,
  reportOf,
  type RunEvent,
  runFromInput,
  type Settlement,
  startRun,
  takeCommands,
  type Work,
} from './run.js';
export { eventOf } from './signals.js';
export { WatchOutbox } from './watch-outbox.js';
export type { PreviousQuestion, Route } from './driver.js';
