// Triggers a run and waits for that very pass, however many others follow it on its date.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { TempodagError } from '../../base/errors.js';
import {
  dateEntryOn,
  isOpenTrigger,
  knownTrigger,
  type KnownTrigger,
  type Ledger,
  showDate,
  summaryOf,
} from '../../core/keeper/index.js';
import { runId } from '../../protocol/names.js';
import type { RunReport } from '../../protocol/report.js';
import type { ClientContext } from '../../temporal/context.js';
import { findPass, isOpen, memoOf } from '../../temporal/run-source.js';
import { openDag, readLedger } from '../read/open-dag.js';
import { reportRun } from '../read/run-detail.js';
import { status } from '../read/status.js';
import type { ExecuteOptions, TriggerOptions } from '../types/index.js';
import { sendRequest } from './send-request.js';
import { shortHash } from './trigger.js';

/** A long run is asked after less often, since Temporal Cloud limits the rate of calls. */
const POLL_MS = { first: 100, most: 2000 };

/** The changes that `execute` makes, each of which goes into the history. */
export interface ExecuteSteps {
  trigger(options: TriggerOptions): Promise<unknown>;
  callOff(id: string): Promise<unknown>;
}

/**
 * Temporal also aborts an activity's signal when its worker shuts down or its attempt times out. The next attempt then
 * wants the same pass, so only a cancel calls it off.
 */
function isInterruption(reason: unknown): boolean {
  return reason instanceof Error && reason.name === 'CancelledFailure' && reason.message !== 'CANCELLED';
}

export async function execute(
  ctx: ClientContext,
  dagId: string,
  { signal, id = randomUUID(), ...options }: ExecuteOptions,
  steps: ExecuteSteps,
): Promise<RunReport> {
  try {
    signal?.throwIfAborted();
    const { plan } = await openDag(ctx, dagId);
    // With none, it would join a run that has somebody else's.
    await steps.trigger({ ...options, id, params: options.params ?? (plan.params && {}) });
    return await awaitPass(ctx, dagId, shortHash(id.trim()), signal);
  } catch (error) {
    if (!signal?.aborted) throw error;
    if (!isInterruption(signal.reason)) await steps.callOff(id);
    throw signal.reason;
  }
}

/** Gives the logical date of the pass, if this stopped it. */
export async function callOff(ctx: ClientContext, dagId: string, id: string): Promise<string | undefined> {
  const { ledger } = await openDag(ctx, dagId);
  const known = knownTrigger(ledger, shortHash(id.trim()));
  if (!known || !isOpenTrigger(ledger, known)) return undefined;
  await sendRequest(ctx, ledger, { type: 'cancel_trigger', id: known.id });
  const isStopping = ledger.active.some(({ slot, stop }) => slot.from === known.date && stop);
  return isStopping || !isOpenTrigger(ledger, known) ? new Date(known.date).toISOString() : undefined;
}

async function awaitPass(ctx: ClientContext, dagId: string, hash: string, signal?: AbortSignal): Promise<RunReport> {
  const began = performance.now();
  for (;;) {
    let ledger = await readLedger(ctx, dagId);
    // With no worker, the keeper has yet to publish the trigger.
    if (!knownTrigger(ledger, hash)) ({ ledger } = await openDag(ctx, dagId));
    const known = knownTrigger(ledger, hash);
    if (!known)
      throw new TempodagError('not_found', `"${dagId}" no longer knows this trigger. See \`tempodag runs ${dagId}\`.`);
    const report = isOpenTrigger(ledger, known) ? undefined : await reportOfPass(ctx, ledger, known);
    if (report) return report;
    const pause = Math.min(POLL_MS.first + (performance.now() - began) / 20, POLL_MS.most);
    await sleep(pause, undefined, { signal });
  }
}

/** Undefined while it still calls its callbacks. */
async function reportOfPass(ctx: ClientContext, ledger: Ledger, { date, pass }: KnownTrigger) {
  const dagId = ledger.dag.id;
  const dateEntry = dateEntryOn(ledger, date);
  const latest = dateEntry?.run && summaryOf(ledger, dateEntry);
  const place = `"${dagId}" at ${showDate(ledger, date)}`;
  const fix = 'Use another id to run it again.';
  if (pass === undefined)
    throw new TempodagError('not_found', `The run of ${place} was called off before it began. ${fix}`);

  // A wide run may have taken its date over since.
  for (const id of new Set([runId(dagId, date), latest?.runId ?? []].flat())) {
    const execution = await findPass(ctx.temporal, id, pass);
    if (execution && isOpen(execution)) return undefined;
    // A rerun that reached it while it was open is a part of it.
    const report = await reportRun(ctx, id, { rerun: execution ? memoOf(execution).rerun : pass });
    if (report) return report;
  }
  // Temporal refused to start it.
  if (latest?.rerun === pass) return status(ctx, dagId, new Date(date), {});
  throw new TempodagError('not_found', `Neither Temporal nor the store still has that pass of ${place}. ${fix}`);
}
