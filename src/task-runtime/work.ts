// The boundary around user code. It imports no Temporal code, so that `simulate` and child processes load quickly.
import { checkParams } from '../define/compile/params.js';
import type {
  AttemptRequest,
  AttemptResult,
  CallbackRequest,
  KeysRequest,
  KeysResult,
  OutputResult,
  ParamsRequest,
  ParamsResult,
  WorkRequest,
} from '../protocol/work.js';
import type { Dag } from '../define/spec/dag.js';
import { eachSourcesOf } from '../define/spec/graph.js';
import { keysOf } from '../define/spec/keys.js';
import { resolveInput } from '../store/values.js';
import { performAttempt } from './attempt.js';
import { callBack, findCallback } from './callback.js';
import { findTask } from './dag-index.js';
import { Execution, type WorkHost } from './execution.js';
import { shapeCheck, wiringMisfit } from './fit.js';
import { UnknownWork } from './unknown-work.js';
import { checkMarkedOutput } from './marked-output.js';
import { Rejection } from './rejection.js';
import { Secrets } from './secrets.js';
import { toTaskError, WorkFailure } from './task-error.js';

export { UnknownWork } from './unknown-work.js';
export type { WorkHost } from './execution.js';
export { WorkFailure } from './task-error.js';

export type WorkResult = AttemptResult | KeysResult | ParamsResult | OutputResult | undefined;

async function findKeys(dag: Dag, request: KeysRequest, host: WorkHost, secrets: Secrets): Promise<KeysResult> {
  const source = eachSourcesOf(findTask(dag, request.taskId))[request.source];
  if (!source)
    throw new UnknownWork(`In this worker's copy of DAG "${dag.id}", task "${request.taskId}" is not mapped.`);
  try {
    return await new Execution(host, secrets).run(async () => {
      const list = await resolveInput(host.store, request.list);
      if (!Array.isArray(list)) throw new Rejection('The source of each() did not give an array.');
      const keys = keysOf(source.each, list).map((key) => secrets.mask().apply(key));
      if (new Set(keys).size === keys.length) return { keys };
      throw new Rejection('Two items have the same key once the secrets in them are masked. Use another key.');
    });
  } catch (error) {
    host.signal?.throwIfAborted();
    return { error: toTaskError(error, secrets) };
  }
}

/**
 * Does what a workflow asks of user code. A task's failure is an outcome. A callback's is thrown as `WorkFailure`,
 * and a request that does not fit this copy of the DAG as `UnknownWork`.
 */
export function performWork(dag: Dag, request: AttemptRequest, host: WorkHost): Promise<AttemptResult>;
export function performWork(dag: Dag, request: KeysRequest, host: WorkHost): Promise<KeysResult>;
export function performWork(dag: Dag, request: ParamsRequest, host: WorkHost): Promise<ParamsResult>;
export function performWork(dag: Dag, request: CallbackRequest, host: WorkHost): Promise<undefined>;
export function performWork(dag: Dag, request: WorkRequest, host: WorkHost): Promise<WorkResult>;
export async function performWork(dag: Dag, request: WorkRequest, host: WorkHost): Promise<WorkResult> {
  const secrets = new Secrets(host.root, [...(host.secrets?.keys() ?? [])], [], host.secrets);
  const execute = <T>(code: (execution: Execution) => Promise<T>) => {
    const execution = new Execution(host, secrets);
    return execution
      .run(() => code(execution))
      .catch((error: unknown) => Promise.reject(new WorkFailure(toTaskError(error, secrets))));
  };

  const { plan } = host;
  if (plan && (request.type === 'attempt' || request.type === 'keys') && request.expects) {
    const { taskId, expects } = request;
    let misfit = wiringMisfit(plan, taskId, expects);
    const check = !misfit && shapeCheck(plan, findTask(dag, taskId), request, expects, host.store);
    if (check) misfit = await execute(check);
    if (misfit) throw new UnknownWork(`This worker's code does not fit task "${taskId}": ${misfit.cause}.`, misfit);
  }

  switch (request.type) {
    case 'attempt':
      return performAttempt(dag, findTask(dag, request.taskId), request, host, secrets);
    case 'keys':
      return findKeys(dag, request, host, secrets);
    case 'params': {
      const faults = await execute(() => checkParams(dag, request.params));
      return { faults: faults.map((fault) => secrets.mask().apply(fault)) };
    }
    case 'output': {
      const task = findTask(dag, request.taskId);
      return execute(() => checkMarkedOutput(task, request, host.store, secrets));
    }
    case 'callback': {
      const callback = findCallback(dag, request);
      await execute((execution) => callBack(callback, request, execution));
      return undefined;
    }
  }
}
