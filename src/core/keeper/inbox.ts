// What a keeper holds beside its ledger, and how it reads the signals that it is sent.
import { TempodagError } from '../../base/errors.js';
import { parseMessage, type SealedEnvelope } from '../../protocol/messages.js';
import type { Signal } from '../../protocol/service.js';
import { lacksOffsets } from '../../timetable/pin.js';
import { forgetInFlight } from './active.js';
import { createLedger } from './deploy.js';
import { deploymentMark, isMarked } from './follow.js';
import { apply, decide, type News } from './keeper.js';
import { type KeeperStart, packLedger, unpackLedger } from './memo.js';
import { migrateDeployment, migrateLedger, migrateRequest } from './migrate.js';
import { withOffsetsOf } from './offsets.js';
import { refuse, showDate } from './refusals.js';
import { type Answer, type Request, REQUEST_SIGNAL } from '../../protocol/requests.js';
import type { Ledger } from './state.js';
import { warn } from './warnings.js';
import type { Deployment } from '../../protocol/deployment.js';
import type { Turn } from './commands.js';
import { keepUnread } from './corrections/unread.js';
import { ALL_DATES } from './entry.js';

const ANSWERS_KEPT = 200;
/** After an upgrade from format 1. Readers in another project may be upgraded much later. */
const READERS_COME_WITHIN_MS = 30 * 86_400_000;
/** Commands may be repeated, so one that is stuck holds up continuing as new only for this long. */
export const DRAIN_MS = 20_000;

export interface Keeper {
  ledger: Ledger;
  deployment: Deployment;
  /** Of the latest requests, by id. */
  answers: Map<string, Answer>;
  /**
   * Something of release 1's had no offsets, and was given this process's. A replay might find others, so the keeper
   * continues as new with them before it decides anything.
   */
  hasAskedProcess: boolean;
}

/** The keeper that a workflow's argument describes. Its `backlog` has yet to be read. */
export function openKeeper(start: KeeperStart, startedAt: number): Keeper {
  const ledger = unpackLedger(migrateLedger(start.ledger));
  ledger.bornAt ??= startedAt;
  if (start.backlog) forgetInFlight(ledger);
  if (ledger.sinceFormat1?.until === ALL_DATES.to) ledger.sinceFormat1.until = startedAt + READERS_COME_WITHIN_MS;
  const deployment = withOffsetsOf(ledger, migrateDeployment(start.deployment));
  const zones = [ledger.dag, ...ledger.rules].flatMap((zoned) => ('timezone' in zoned ? zoned.timezone : []));
  const hasAskedProcess = start.ledger.format === 1 && zones.some((zone) => zone !== 'UTC');
  return { ledger, deployment, answers: new Map(start.answers), hasAskedProcess };
}

/** The argument with which it continues as new. */
export function successorOf({ ledger, deployment, answers }: Keeper, backlog?: Signal[]): KeeperStart {
  return { deployment, ledger: packLedger(ledger), answers: [...answers], backlog };
}

/** One round of decisions, for a keeper that has its Plan at hand. */
export function takeTurn({ ledger, deployment }: Keeper, now: number): Turn {
  keepUnread(ledger, deployment.plan);
  return decide(ledger, now);
}

/** The result of a command. */
export function takeNews(keeper: Keeper, news: News, now: number): void {
  apply(keeper.ledger, news, now);
  if (news.type === 'schedule_checked' && news.status.deployment) keepIfTaken(keeper, news.status.deployment);
}

/** The ledger has only the Plan's header, and passes over a deployment that is out of date. */
function keepIfTaken(keeper: Keeper, deployment: Deployment): void {
  if (!isMarked(deployment, deploymentMark(keeper.ledger))) return;
  const kept = withOffsetsOf(keeper.ledger, deployment);
  keeper.hasAskedProcess ||= lacksOffsets(deployment.plan) && kept.plan.offsets !== keeper.deployment.plan.offsets;
  keeper.deployment = kept;
}

export function takeSignal(keeper: Keeper, signal: Signal, now: number): void {
  const { ledger } = keeper;
  const message = parseMessage('keeper', signal);
  if ('fault' in message) return warn(ledger, { message: message.fault, at: now });
  switch (message.name) {
    case 'wake':
      return;
    case 'request':
      return answer(keeper, message.payload, now);
    case 'progress':
      return void apply(ledger, { type: 'progress', progress: message.payload }, now);
    case 'watches':
      return void apply(ledger, { type: 'watches', ...message.payload }, now);
    case 'corrections':
      return void apply(ledger, { type: 'corrections', message: message.payload }, now);
    case 'watch':
    case 'unwatch': {
      const { runId, ...change } = message.payload;
      return void apply(ledger, { type: 'watches', runId, changes: [change] }, now);
    }
  }
}

/** Applies to a client's copy of the ledger the requests that its keeper has yet to read. */
export function takeWaiting(ledger: Ledger, signals: Signal[], now: number): void {
  for (const signal of signals) {
    const message = parseMessage('keeper', signal);
    if ('fault' in message) warn(ledger, { message: message.fault, at: now });
    else if (message.name === REQUEST_SIGNAL) takeRequest(ledger, message.payload, now);
  }
}

function answer(keeper: Keeper, envelope: SealedEnvelope, now: number): void {
  const { ledger, answers } = keeper;
  if (answers.has(envelope.id)) return;
  const { taken, answer } = takeRequest(ledger, envelope, now);
  if (taken?.type === 'deploy') keepIfTaken(keeper, taken.deployment);
  answers.set(envelope.id, answer);
  if (answers.size > ANSWERS_KEPT) answers.delete(answers.keys().next().value as string);
}

function takeRequest(ledger: Ledger, envelope: SealedEnvelope, now: number): { taken?: Request; answer: Answer } {
  let request: Request | undefined;
  try {
    request = migrateRequest(envelope);
    if (request.type === 'deploy') refuseIfUnusable(ledger, request.deployment, now);
    return { taken: request, answer: apply(ledger, request, now) };
  } catch (error) {
    if (!(error instanceof TempodagError)) throw error;
    // Nobody waits for the answer to a tick or a deploy, and the sender of what cannot be read may not know how to ask.
    if (!request || request.type === 'tick' || request.type === 'deploy')
      warn(ledger, { message: error.message, at: now });
    return { answer: { refused: error.message } };
  }
}

/** A shape does not show that a cron or a zone can be read, so the Plan is first tried on a ledger of its own. */
function refuseIfUnusable({ dag }: Ledger, deployment: Deployment, now: number): void {
  if (deployment.plan.id !== dag.id) refuse(`The keeper of "${dag.id}" refused the deploy of another DAG.`);
  try {
    const trial = createLedger(deployment);
    decide(trial, now);
    showDate(trial, now);
  } catch (error) {
    refuse(`The keeper of "${dag.id}" refused a deploy whose Plan it cannot use: ${String(error).slice(0, 200)}`);
  }
}
