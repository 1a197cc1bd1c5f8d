import { defineQuery, proxySinks, setDefaultSignalHandler, setHandler, workflowInfo } from '@temporalio/workflow';
import { type Answer, ANSWER_QUERY, type Envelope, REQUEST_SIGNAL } from '../../src/protocol/requests.js';
import type { ObserverSinks } from '../../src/protocol/observation.js';
import { MEMO_KEY } from '../../src/protocol/run.js';
import type { Signal } from '../../src/protocol/service.js';
import type { Handover } from '../handover.js';
import { carryOut, isMessage, isScheduledStart } from './commands.js';
import { Copier } from './copier.js';
import { Loop } from '../loop.js';
import { ServiceMemo } from '../memo.js';
import { historyIsLong, system } from '../system.js';
import {
  DRAIN_MS,
  forgetInFlight,
  type KeeperStart,
  memoOf,
  type News,
  openKeeper,
  successorOf,
  takeFound,
  takeNews,
  takeSignal,
  takeTurn,
} from '../../src/core/keeper/index.js';

const { observer } = proxySinks<ObserverSinks>();

/** In events. A keeper that only waits drops out of its worker's cache, and many are then replayed at the same minute. */
const QUIET_HISTORY = 100;

/** One DAG's keeper: the gate for all its runs, and the holder of its ledger. */
export async function tempodagKeeper(handover: Handover, start: KeeperStart): Promise<never> {
  const keeper = openKeeper(start, workflowInfo().startTime.getTime());
  const { ledger, answers } = keeper;
  const inbox: Signal[] = [...(start.backlog ?? [])];
  const results: News[] = [];
  const loop = new Loop();
  const messages = new Set<Promise<unknown>>();
  const memo = new ServiceMemo(() => memoOf(ledger));
  const copier = new Copier(ledger, loop);

  setDefaultSignalHandler((name, payload) => {
    inbox.push({ name, payload });
    loop.nudge();
  });
  setHandler(defineQuery<Answer | undefined, [string]>(ANSWER_QUERY), (id) => {
    const unread = inbox.some(
      ({ name, payload }) => name === REQUEST_SIGNAL && (payload as Envelope | null)?.id === id,
    );
    return answers.get(id) ?? (unread && !ledger.restoring ? { unread } : undefined);
  });

  function takeIn(): void {
    const warned = new Set(ledger.warnings);
    for (const result of results.splice(0)) takeNews(keeper, result, Date.now());
    for (const signal of inbox.splice(0)) takeSignal(keeper, signal, Date.now());
    for (const warning of ledger.warnings) if (!warned.has(warning)) observer.warn(ledger.dag.id, warning.message);
  }

  function continueAsNew(backlog?: Signal[]): Promise<never> {
    return handover.continueAsNew({ [MEMO_KEY]: memoOf(ledger) }, successorOf(keeper, backlog));
  }

  async function findLedger(execution?: string): Promise<void> {
    const patient = system(ledger.project, { startToCloseTimeout: '10m' });
    const found = await patient.findLedger(keeper.deployment, execution);
    takeFound(ledger, found.ledger);
    for (const signal of (found.backlog ?? []).concat(inbox.splice(0))) inbox.push(signal);
  }

  if (ledger.restoring) loop.track(findLedger(ledger.restoring.execution));
  let drainUntil = Infinity;
  while (!handover.tryBegin()) {
    if (ledger.restoring) {
      await loop.next();
      continue;
    }
    const isUnasked = inbox.length === 0;
    takeIn();
    if (historyIsLong()) drainUntil = Math.min(drainUntil, Date.now() + DRAIN_MS);
    if (keeper.hasAskedProcess) drainUntil = Date.now();
    let wakeAt = drainUntil;
    let startsOnSchedule = false;
    if (drainUntil === Infinity) {
      const turn = takeTurn(keeper, Date.now());
      for (const command of turn.commands) {
        const call = carryOut(command, keeper).then((result) => result && results.push(result));
        if (isMessage(command)) messages.add(call);
        loop.track(call.then(() => messages.delete(call)));
      }
      wakeAt = turn.wakeAt;
      startsOnSchedule = isUnasked && turn.commands.some(isScheduledStart);
    } else if (loop.pendingCalls === 0 || Date.now() >= drainUntil) {
      if (loop.pendingCalls > 0) forgetInFlight(ledger);
      return continueAsNew();
    }
    // In the same workflow task as the commands, so that the memo is never behind what was done or answered.
    const changed = memo.publish();
    const copyAt = drainUntil === Infinity ? copier.review(changed) : Infinity;
    // Its answer wakes the keeper, and a ledger that is restored without that start finds the run in Temporal.
    if (!startsOnSchedule) wakeAt = Math.min(wakeAt, copyAt);
    const isQuiet = loop.pendingCalls === 0 && copyAt === Infinity;
    if (isQuiet && workflowInfo().historyLength > QUIET_HISTORY) return continueAsNew();
    if (ledger.active.length + loop.pendingCalls === 0) loop.wakeOnlyAt(wakeAt);
    else loop.wakeBy(wakeAt);
    await loop.next();
  }
  // Activities are not awaited: a keeper that starts with a backlog repeats all that was in flight.
  await Promise.all(messages);
  return continueAsNew(inbox);
}
