// What a keeper holds beside its ledger, and how it reads the signals that it is sent.
import { TempodagError } from '../../base/errors.js';
import { NewerFormat } from '../../protocol/release.js';
import { KEEPER_SIGNALS, type RunProgress, type Watch } from '../../protocol/run.js';
import type { Signal } from '../../protocol/service.js';
import { forgetInFlight } from './active.js';
import { apply } from './keeper.js';
import { packLedger, unpackLedger, type KeeperStart } from './memo.js';
import { migrateDeployment, migrateLedger, migrateRequest } from './migrate.js';
import { type Answer, type Envelope, REQUEST_SIGNAL } from '../../protocol/requests.js';
import type { Ledger } from './state.js';
import { warn } from './warnings.js';
import type { Deployment } from '../../protocol/deployment.js';

const ANSWERS_KEPT = 200;
/** Commands may be repeated, so one that is stuck holds up continuing as new only for this long. */
export const DRAIN_MS = 20_000;

export interface Keeper {
  ledger: Ledger;
  deployment: Deployment;
  /** Of the latest requests, by id. */
  answers: Map<string, Answer>;
}

/** The keeper that a workflow's argument describes. Its `backlog` has yet to be read. */
export function openKeeper(start: KeeperStart, startedAt: number): Keeper {
  const ledger = unpackLedger(migrateLedger(start.ledger));
  ledger.bornAt ??= startedAt;
  if (start.backlog) forgetInFlight(ledger);
  return { ledger, deployment: migrateDeployment(start.deployment), answers: new Map(start.answers) };
}

/** The argument with which it continues as new. */
export function successorOf({ ledger, deployment, answers }: Keeper, backlog?: Signal[]): KeeperStart {
  return { deployment, ledger: packLedger(ledger), answers: [...answers], backlog };
}

export function takeSignal(keeper: Keeper, { name, payload }: Signal, now: number): void {
  if (name === REQUEST_SIGNAL) answer(keeper, payload as Envelope, now);
  else if (name === KEEPER_SIGNALS.progress)
    apply(keeper.ledger, { type: name, progress: payload as RunProgress }, now);
  else if (name === KEEPER_SIGNALS.watch || name === KEEPER_SIGNALS.unwatch) {
    apply(keeper.ledger, { type: name, watch: payload as Watch }, now);
  }
}

function answer(keeper: Keeper, envelope: Envelope, now: number): void {
  const { ledger, answers } = keeper;
  const { id } = envelope;
  if (answers.has(id)) return;
  try {
    const request = migrateRequest(envelope);
    answers.set(id, apply(ledger, request, now));
    if (request.type === 'deploy') keeper.deployment = request.deployment;
  } catch (error) {
    if (!(error instanceof TempodagError)) throw error;
    answers.set(id, { refused: error.message });
    // Nobody waits for the answer to a tick, and a newer client may have left before a worker came.
    if (error instanceof NewerFormat || envelope.request.type === 'tick')
      warn(ledger, { message: error.message, at: now });
  }
  if (answers.size > ANSWERS_KEPT) answers.delete(answers.keys().next().value as string);
}
