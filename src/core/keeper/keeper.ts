// One DAG's decisions: `apply` takes in what has happened, and `decide` says what to do about it.
import { acknowledge, type Receipt } from '../../protocol/outbox.js';
import type { LastReport, RunProgress, WatchesMessage } from '../../protocol/run.js';
import { progressed, started, type StartResult, tendActive, told } from './active.js';
import { admit } from './admission.js';
import { noteAlert } from './alerts.js';
import { consumeEvents, receiveEvents } from './assets.js';
import { cancelBackfill, startBackfill } from './backfill.js';
import { followSchedule } from './catchup.js';
import { Turn } from './commands.js';
import { judgeDeadlines } from './deadlines.js';
import { expectDeploy, hearOfDeploy, lookForDeploy } from './follow.js';
import { cancel, mark, rerun } from './operator.js';
import { sendLetters } from './outgoing.js';
import { doubtSchedule, recheckIfAsked } from './pause.js';
import type { Answer, Request } from '../../protocol/requests.js';
import { readRequestsBy, readRequestsIfDue, type RequestReading, requestsRead } from './schedule-requests.js';
import { asksForRuns, failHopelessWaits, refuseIfRetired } from './retirement.js';
import { isRetired, type Ledger } from './state.js';
import { scheduleChecked, type ScheduleStatus, tick } from './ticks.js';
import { cancelTrigger, followTriggers, triggerOnce } from './trigger-ids.js';
import { warn } from './warnings.js';
import { changeWatches, type LookedUp, lookedUp, releaseWatches, returnPlaces, track } from './watches.js';
import type { CorrectionsMessage } from '../../protocol/corrections.js';
import { alertOfFlagged } from './corrections/flagged.js';
import { forgetKeeper, hearKeeper, tendUpstream } from './corrections/hear.js';
import { repairIdleRuns } from './corrections/repair.js';
import { restateWhatIsDue } from './corrections/restate.js';
import { closeAnswered, tellOtherKeepers } from './corrections/tell.js';

/** Messages from runs, and the results of commands. */
export type News =
  | { type: 'progress'; progress: RunProgress }
  | ({ type: 'watches' } & WatchesMessage)
  | { type: 'corrections'; message: CorrectionsMessage }
  | { type: 'delivered'; receipt: Receipt }
  | { type: 'delivered_many'; receipts: Receipt[] }
  | { type: 'undeliverable'; receipt: Receipt }
  | { type: 'schedule_checked'; status: ScheduleStatus }
  | { type: 'requests_read'; reading?: RequestReading }
  | { type: 'started'; results: StartResult[] }
  | { type: 'told'; date: number }
  | { type: 'inspected'; ended: LastReport[] }
  | { type: 'looked_up'; task: string; found: LookedUp[] };

/** Throws a `TempodagError` for a request that it refuses, and then has changed nothing. */
export function apply(ledger: Ledger, event: Request | News, now: number): Answer {
  if (event.type === 'trigger') return triggerOnce(ledger, event, now);
  if (asksForRuns(event)) refuseIfRetired(ledger);
  absorb(ledger, event, now);
  return {};
}

function absorb(ledger: Ledger, event: Exclude<Request | News, { type: 'trigger' }>, now: number): void {
  switch (event.type) {
    case 'deploy':
      return hearOfDeploy(ledger, event.deployment, now);
    case 'nudge':
      return event.expect === undefined ? doubtSchedule(ledger, now) : expectDeploy(ledger, event.expect, now);
    case 'track':
      return track(ledger, event.tasks);
    case 'rerun':
      return rerun(ledger, event, now);
    case 'mark':
      return mark(ledger, event, now);
    case 'cancel':
      return cancel(ledger, event.date, now);
    case 'backfill':
      return startBackfill(ledger, event, now);
    case 'cancel_backfill':
      return cancelBackfill(ledger, event.backfillId, now);
    case 'cancel_trigger':
      return cancelTrigger(ledger, event.id, now);
    case 'warn':
      // A tick in the future sends only this, and Temporal may have dropped another request's firings beside it.
      readRequestsBy(ledger, now);
      return warn(ledger, { message: event.message, at: now });
    case 'alert':
      return noteAlert(ledger, event, now);
    case 'tick':
      return tick(ledger, event, now);
    case 'events':
      return receiveEvents(ledger, event);
    case 'progress':
      return progressed(ledger, event.progress, now);
    case 'watches':
      return changeWatches(ledger, event, now);
    case 'corrections':
      return hearKeeper(ledger, event.message, now);
    case 'undeliverable':
      return forgetKeeper(ledger, event.receipt.to.split('/')[0]!);
    case 'delivered':
      return acknowledge(ledger.outbox, event.receipt);
    case 'delivered_many':
      return event.receipts.forEach((receipt) => acknowledge(ledger.outbox, receipt));
    case 'schedule_checked':
      return scheduleChecked(ledger, event.status, now);
    case 'requests_read':
      return requestsRead(ledger, event.reading, now);
    case 'started':
      return event.results.forEach((result) => started(ledger, result, now));
    case 'told':
      return told(ledger, event.date);
    case 'inspected':
      delete ledger.busy.inspecting;
      return event.ended.forEach((progress) => progressed(ledger, progress, now));
    case 'looked_up':
      return lookedUp(ledger, event.task, event.found);
  }
}

export function decide(ledger: Ledger, now: number): Turn {
  const turn = new Turn(now);
  recheckIfAsked(ledger, turn);
  lookForDeploy(ledger, turn);
  if (ledger.provisional) return turn;
  readRequestsIfDue(ledger, turn);
  const starts = !isRetired(ledger);
  tendUpstream(ledger, turn);
  closeAnswered(ledger, turn);
  if (starts) {
    followSchedule(ledger, turn);
    consumeEvents(ledger, turn);
    restateWhatIsDue(ledger, turn);
    repairIdleRuns(ledger, turn);
  }
  // Before admission, so that a run whose wait is over takes its capacity back first.
  releaseWatches(ledger, turn);
  returnPlaces(ledger);
  if (starts) admit(ledger, turn);
  else failHopelessWaits(ledger);
  followTriggers(ledger);
  tendActive(ledger, turn);
  if (starts) {
    judgeDeadlines(ledger, turn);
    alertOfFlagged(ledger, turn);
  }
  tellOtherKeepers(ledger, turn);
  sendLetters(ledger, turn);
  return turn;
}
