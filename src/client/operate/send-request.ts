// Requests to a keeper. They are signals, so they are accepted with no worker running and never lost.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { serverNow } from '../../base/clock.js';
import { TempodagError } from '../../base/errors.js';
import { type Answer, ANSWER_QUERY, type Request } from '../../protocol/requests.js';
import { keeperId } from '../../protocol/names.js';
import { requestSignal, signalKeeper } from '../../temporal/keeper.js';
import { countPollers } from '../../temporal/pollers.js';
import type { ClientContext } from '../../temporal/context.js';
import { needingWorker, Unanswered, unanswered } from '../../temporal/needing-worker.js';
import { unknownDag } from '../read/open-dag.js';
import { stopAhead, stopStarting } from './stop-ahead.js';
import { apply, type Ledger } from '../../core/keeper/index.js';

const HANDOVER_PAUSE_MS = 100;

/** The keeper cannot work, but has the request and will carry it out. */
export class RequestKept extends TempodagError {}

/** For each client, the DAGs whose keeper has yet to answer it, with the id of its last request. */
const outstanding = new WeakMap<ClientContext, Map<string, string>>();

/**
 * Tries the request on `ledger`, this client's copy, which refuses what the keeper would, and then sends it.
 * With no worker to answer, the trial's answer stands for the keeper's.
 */
export async function sendRequest(ctx: ClientContext, ledger: Ledger, request: Request): Promise<Answer> {
  const dagId = ledger.dag.id;
  const expected = apply(ledger, request, serverNow());
  const id = randomUUID();
  if (!(await signalKeeper(ctx.temporal, dagId, requestSignal(request, id)))) throw await unknownDag(ctx, dagId);
  if (!outstanding.has(ctx)) outstanding.set(ctx, new Map());
  outstanding.get(ctx)?.set(dagId, id);
  const answer = await lastAnswer(ctx, ledger, () => stopAhead(ctx.temporal, ledger, request));
  if (answer) await stopStarting(ctx.temporal, ledger, request);
  // A keeper forgets its oldest answers, which can be this one if many requests were waiting.
  return { ...expected, ...answer };
}

/** Whether the published ledger takes in everything that this client has asked of the DAG. */
export async function isAnswered(ctx: ClientContext, ledger: Ledger): Promise<boolean> {
  return (await lastAnswer(ctx, ledger)) !== undefined;
}

/** Why no worker answers for the DAG, if none does. One that has just died is still listed as polling. */
export async function workerTrouble(ctx: ClientContext, ledger: Ledger): Promise<Unanswered | undefined> {
  return queryAnswer(ctx, ledger, '').then(() => undefined, unanswered);
}

async function lastAnswer(
  ctx: ClientContext,
  ledger: Ledger,
  ifUnanswered?: () => Promise<void>,
): Promise<Answer | undefined> {
  const ids = outstanding.get(ctx);
  const id = ids?.get(ledger.dag.id);
  const answer = id === undefined ? {} : await queryAnswer(ctx, ledger, id).catch(unanswered);
  if (answer instanceof Unanswered) {
    await ifUnanswered?.();
    if (answer.reason !== 'stuck') return undefined;
    throw new RequestKept('no_worker', `${answer.message} The request is kept until that is mended.`);
  }
  if (ids?.get(ledger.dag.id) === id) ids?.delete(ledger.dag.id);
  if (answer.refused) throw new TempodagError('bad_input', answer.refused);
  return answer;
}

/** A query is answered only after the signals before it have been handled. */
async function queryAnswer({ temporal }: ClientContext, { dag }: Ledger, id: string): Promise<Answer> {
  const handle = temporal.workflow.getHandle(keeperId(dag.id));
  const keeper = await handle.describe();
  // Requests are made with no worker as a matter of course, so they do not wait for one that may be starting.
  if ((await countPollers(temporal, keeper.taskQueue, 'workflow')) === 0) throw new Unanswered('absent', keeper);
  for (;;) {
    const answer = await needingWorker(temporal, keeper, () =>
      handle.query<Answer | undefined, [string]>(ANSWER_QUERY, id),
    );
    if (!answer?.unread) return answer ?? {};
    await sleep(HANDOVER_PAUSE_MS);
  }
}
