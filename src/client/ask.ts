// Requests to a keeper. They are signals, so they are accepted with no worker running and never lost.
import { randomUUID } from 'node:crypto';
import { isGrpcCancelledError, isGrpcDeadlineError, isGrpcServiceError } from '@temporalio/client';
import { TempodagError } from '../errors.js';
import { apply } from '../ledger/keeper.js';
import { type Answer, ANSWER_QUERY, type Request } from '../ledger/requests.js';
import type { Ledger } from '../ledger/state.js';
import { keeperId, taskQueue } from '../protocol/names.js';
import { requestSignal, signalKeeper } from '../temporal/keeper.js';
import { countPollers } from '../temporal/pollers.js';
import type { ClientContext } from './context.js';
import { unknownDag } from './open-dag.js';

const ANSWER_MS = 4_000;
const FAILED_PRECONDITION = 9;

/** For each client, the DAGs whose keeper has yet to answer it, with the id of its last request. */
const unanswered = new WeakMap<ClientContext, Map<string, string>>();

/**
 * Tries the request on `ledger`, this client's copy, which refuses what the keeper would, and then sends it.
 * With no worker to answer, the trial's answer stands for the keeper's.
 */
export async function ask(ctx: ClientContext, ledger: Ledger, request: Request): Promise<Answer> {
  const dagId = ledger.dag.id;
  const expected = apply(ledger, request, Date.now());
  const id = randomUUID();
  if (!(await signalKeeper(ctx.temporal, dagId, requestSignal(request, id)))) throw await unknownDag(ctx, dagId);
  if (!unanswered.has(ctx)) unanswered.set(ctx, new Map());
  unanswered.get(ctx)?.set(dagId, id);
  return (await lastAnswer(ctx, ledger)) ?? expected;
}

/** Whether the published ledger takes in everything that this client has asked of the DAG. */
export async function isAnswered(ctx: ClientContext, ledger: Ledger): Promise<boolean> {
  return (await lastAnswer(ctx, ledger)) !== undefined;
}

/** A worker that has just died is still listed as polling, so only an answer shows that one is there. */
export async function keeperAnswers(ctx: ClientContext, ledger: Ledger): Promise<boolean> {
  return (await queryAnswer(ctx, ledger, '')) !== undefined;
}

async function lastAnswer(ctx: ClientContext, ledger: Ledger): Promise<Answer | undefined> {
  const ids = unanswered.get(ctx);
  const id = ids?.get(ledger.dag.id);
  const answer = id === undefined ? {} : await queryAnswer(ctx, ledger, id);
  if (answer && ids?.get(ledger.dag.id) === id) ids?.delete(ledger.dag.id);
  if (answer?.refused) throw new TempodagError('bad_input', answer.refused);
  return answer;
}

/** A query is answered only after the signals before it have been handled. Undefined if no worker answers. */
async function queryAnswer({ temporal }: ClientContext, { dag, project }: Ledger, id: string) {
  if ((await countPollers(temporal, taskQueue(project), 'workflow')) === 0) return undefined;
  const keeper = temporal.workflow.getHandle(keeperId(dag.id));
  try {
    const query = () => keeper.query<Answer | undefined, [string]>(ANSWER_QUERY, id);
    return (await temporal.withDeadline(Date.now() + ANSWER_MS, query)) ?? {};
  } catch (error) {
    const { cause } = error as Error;
    // At the deadline, the server may cancel the call just before we give it up.
    const late = isGrpcDeadlineError(error) || isGrpcCancelledError(error);
    if (late || (isGrpcServiceError(cause) && cause.code === FAILED_PRECONDITION)) return undefined;
    throw error;
  }
}
