import PQueue from 'p-queue';
import { serverNow } from '../base/clock.js';
import type { AttemptRequest, WorkRequest } from '../protocol/work.js';
import type { NamespaceStore } from '../store/namespace-store.js';
import { AttemptProgress } from './attempt-progress.js';
import type { DeployOrder } from './deploy-order.js';
import { dagIdOf } from '../task-runtime/child/messages.js';
import type { Dispatcher, WorkScope } from './dispatcher.js';
import { StartPermit } from './start-permit.js';
import type { StartWork, WorkEnding } from '../../activities/assignment.js';

interface Options {
  dispatcher: Dispatcher;
  deployOrder: DeployOrder;
  store: NamespaceStore;
  /** Attempts at once across all of a worker's queues. Temporal's own cap is for each queue. */
  concurrency: number;
  notify(message: string): void;
  /** Told how long an attempt waited between being scheduled and getting its turn. */
  onQueueDelay(request: AttemptRequest, taskQueue: string, milliseconds: number): void;
}

/** The worker's side of the work activity. */
export function workStarter({ dispatcher, deployOrder, store, concurrency, notify, onQueueDelay }: Options): StartWork {
  const attempts = new PQueue({ concurrency });

  /** Callbacks expect nothing: an alert is better sent by old code than not at all. */
  async function refusalOf(request: WorkRequest): Promise<WorkEnding | undefined> {
    const dagId = dagIdOf(request);
    const version = dispatcher.versionOf(dagId);
    if (version === undefined || !('expects' in request) || !request.expects) return undefined;
    try {
      const misfit = await deployOrder.misfit(dagId, version, request.expects);
      return misfit && { type: 'unknown', message: `This worker's DAG "${dagId}" is older than the run's.`, misfit };
    } catch (error) {
      const message = `Cannot tell whether this worker's DAG "${dagId}" is older than a run's: ${(error as Error).message}`;
      notify(message);
      return { type: 'unknown', message };
    }
  }

  async function attempt(request: AttemptRequest, progress: AttemptProgress, scope: WorkScope, onTurn: () => void) {
    const refusal = await refusalOf(request);
    if (refusal) return refusal;
    // The queue must not hear of an abort once the attempt has begun: it would start another before this one has stopped.
    const waiting = new AbortController();
    const leave = () => waiting.abort();
    if (scope.signal.aborted) leave();
    scope.signal.addEventListener('abort', leave);
    const begin = () => {
      scope.signal.removeEventListener('abort', leave);
      onTurn();
      return dispatcher.attempt(request, progress, scope);
    };
    const ending = await attempts.add(begin, { signal: waiting.signal }).catch((error: unknown): WorkEnding => {
      if (waiting.signal.aborted) return { type: 'stopped' };
      throw error;
    });
    if (ending.type === 'lost') progress.note(ending.message);
    await progress.logs.close();
    return ending.type === 'done' ? progress.ending() : ending;
  }

  async function call(request: WorkRequest, scope: WorkScope): Promise<WorkEnding> {
    const ending = (await refusalOf(request)) ?? (await dispatcher.call(request, scope));
    return ending.type === 'threw' && request.type === 'keys'
      ? { type: 'done', result: { error: ending.error } }
      : ending;
  }

  return (request, { signal, taskQueue, scheduledAt, confirm, onLastStarted, follows }) => {
    const scope: WorkScope = { signal, permit: new StartPermit(scheduledAt, confirm), namespaceId: store.namespaceId };
    if (request.type !== 'attempt') return { ending: call(request, scope) };
    const progress = new AttemptProgress(request, store, notify, onLastStarted);
    const onTurn = () => follows ?? onQueueDelay(request, taskQueue, serverNow() - scheduledAt);
    return { progress, ending: attempt(request, progress, scope, onTurn) };
  };
}
