import {
  defineQuery,
  proxySinks,
  setDefaultSignalHandler,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import { TempodagError } from '../src/errors.js';
import { forgetInFlight } from '../src/ledger/active.js';
import { apply, decide, type News } from '../src/ledger/keeper.js';
import { memoOf, pack, unpack } from '../src/ledger/memo.js';
import { migrateDeployment, migrateLedger, migrateRequest } from '../src/ledger/migrate.js';
import { type Answer, ANSWER_QUERY, type Envelope, type KeeperStart, REQUEST_SIGNAL } from '../src/ledger/requests.js';
import { warn } from '../src/ledger/warnings.js';
import type { ObserverSinks } from '../src/protocol/observation.js';
import { NewerFormat } from '../src/protocol/release.js';
import { KEEPER_SIGNALS, MEMO_KEY, type RunProgress, type Watch } from '../src/protocol/run.js';
import type { Signal } from '../src/protocol/standing.js';
import type { Handover } from './handover.js';
import { carryOut, isMessage } from './keeper-commands.js';
import { Loop } from './loop.js';
import { historyIsLong } from './system.js';

const { observer } = proxySinks<ObserverSinks>();

const ANSWERS_KEPT = 200;
/** Commands may be repeated, so one that is stuck does not hold up continuing as new. */
const DRAIN_MS = 20_000;

/** One DAG's keeper: the gate for all its runs, and the holder of its ledger. */
export async function tempodagKeeper(handover: Handover, start: KeeperStart): Promise<never> {
  const ledger = unpack(migrateLedger(start.ledger));
  let deployment = migrateDeployment(start.deployment);
  const answers = new Map(start.answers);
  const inbox: Signal[] = [...(start.backlog ?? [])];
  const results: News[] = [];
  const loop = new Loop();
  const messages = new Set<Promise<unknown>>();
  let published = '';

  ledger.bornAt ??= workflowInfo().startTime.getTime();
  if (start.backlog) forgetInFlight(ledger);
  setDefaultSignalHandler((name, payload) => {
    inbox.push({ name, payload });
    loop.nudge();
  });
  setHandler(defineQuery<Answer | undefined, [string]>(ANSWER_QUERY), (id) => {
    const unread = inbox.some(({ name, payload }) => name === REQUEST_SIGNAL && (payload as Envelope).id === id);
    return answers.get(id) ?? (unread ? { unread } : undefined);
  });

  function answer(envelope: Envelope): void {
    const { id } = envelope;
    if (answers.has(id)) return;
    try {
      const request = migrateRequest(envelope);
      answers.set(id, apply(ledger, request, Date.now()));
      if (request.type === 'deploy') deployment = request.deployment;
    } catch (error) {
      if (!(error instanceof TempodagError)) throw error;
      answers.set(id, { refused: error.message });
      // Nobody waits for the answer to a tick, and a newer client may have left before a worker came.
      if (error instanceof NewerFormat || envelope.request.type === 'tick')
        warn(ledger, { message: error.message, at: Date.now() });
    }
    if (answers.size > ANSWERS_KEPT) answers.delete(answers.keys().next().value as string);
  }

  function takeIn(): void {
    const warned = new Set(ledger.warnings);
    for (const result of results.splice(0)) apply(ledger, result, Date.now());
    for (const { name, payload } of inbox.splice(0)) {
      if (name === REQUEST_SIGNAL) answer(payload as Envelope);
      else if (name === KEEPER_SIGNALS.progress)
        apply(ledger, { type: name, progress: payload as RunProgress }, Date.now());
      else if (name === KEEPER_SIGNALS.watch || name === KEEPER_SIGNALS.unwatch) {
        apply(ledger, { type: name, watch: payload as Watch }, Date.now());
      }
    }
    for (const warning of ledger.warnings) if (!warned.has(warning)) observer.warn(ledger.dag.id, warning.message);
  }

  /** In the same workflow task as the commands, so that the memo is never behind what was done or answered. */
  function publish(): void {
    const memo = memoOf(ledger);
    const current = JSON.stringify(memo);
    if (current !== published) upsertMemo({ [MEMO_KEY]: memo });
    published = current;
  }

  function continueAsNew(backlog?: Signal[]): Promise<never> {
    const next: KeeperStart = { deployment, ledger: pack(ledger), answers: [...answers], backlog };
    return handover.continueAsNew({ [MEMO_KEY]: memoOf(ledger) }, next);
  }

  let drainUntil = Infinity;
  while (!handover.tryBegin()) {
    takeIn();
    if (historyIsLong()) drainUntil = Math.min(drainUntil, Date.now() + DRAIN_MS);
    if (drainUntil === Infinity) {
      const { commands, wakeAt } = decide(ledger, Date.now());
      for (const command of commands) {
        const call = carryOut(command, ledger, deployment.plan).then((result) => result && results.push(result));
        if (isMessage(command)) messages.add(call);
        loop.track(call.then(() => messages.delete(call)));
      }
      loop.wakeBy(wakeAt);
    } else if (loop.errands === 0 || Date.now() >= drainUntil) {
      if (loop.errands > 0) forgetInFlight(ledger);
      return continueAsNew();
    } else {
      loop.wakeBy(drainUntil);
    }
    publish();
    await loop.next();
  }
  // Activities are not awaited: a keeper that starts with a backlog repeats all that was in flight.
  await Promise.all(messages);
  return continueAsNew(inbox);
}
