import type { Json } from '../base/json.js';
import type { AttemptRequest, AttemptResult } from '../protocol/work.js';
import type { Context } from '../define/spec/context.js';
import type { Dag } from '../define/spec/dag.js';
import type { Task } from '../define/spec/handles.js';
import { conversionOf } from '../define/spec/output-fit.js';
import { isNonRetryable, isRetryAfter, isSkip } from '../define/spec/outcomes.js';
import { messageOf } from './approval-message.js';
import { contextMaker } from './context.js';
import { runDbt } from './dbt.js';
import { Execution, type WorkHost } from './execution.js';
import { argsOf, isExternal, outputOfCall } from './external.js';
import { UnknownWork } from './unknown-work.js';
import { FindingsOfAttempt } from './findings.js';
import { keyMaker } from './idempotency.js';
import { inputReader } from './inputs.js';
import { Outcomes } from './outcomes.js';
import { type Output, toOutput } from './output.js';
import { Progress } from './progress.js';
import { runPython } from './python.js';
import { FinalRejection } from './rejection.js';
import { parseWith } from './schema.js';
import type { Secrets } from './secrets.js';
import { runShell } from './shell.js';
import { toTaskError } from './task-error.js';

const PROGRAMS: Partial<Record<Task['kind'], typeof runShell>> = { shell: runShell, python: runPython, dbt: runDbt };

type Product = Output | undefined | 'not_yet' | { args: Json[] };

async function produce(task: Task, context: Context, execution: Execution): Promise<Product> {
  if (isExternal(task)) {
    const args = await argsOf(task, context, execution.secrets);
    context.log(`Calling the ${task.kind} "${task.options.type}" on the task queue "${task.options.taskQueue}".`);
    return { args };
  }
  if (task.kind === 'approval') return messageOf(task, context, execution.secrets);
  const { run } = task.options;
  const result = await (PROGRAMS[task.kind] ? PROGRAMS[task.kind]!(task, context, execution) : run!(context));
  if (task.kind === 'sensor' && (result ?? false) === false) return 'not_yet';
  return outputOf(task, result, execution.secrets);
}

async function outputOf(
  { options: { output: schema } }: Task,
  result: unknown,
  secrets: Secrets,
): Promise<Output | undefined> {
  if (!schema) return toOutput(result, secrets);
  const parsed = await parseWith(schema, result, 'output');
  const output = toOutput(parsed, secrets);
  return output && { ...output, conversion: await conversionOf(schema, result, parsed) };
}

/** Runs the request's instances one after another. */
export async function performAttempt(
  dag: Dag,
  task: Task,
  request: AttemptRequest,
  host: WorkHost,
  secrets: Secrets,
): Promise<AttemptResult> {
  if (!PROGRAMS[task.kind] && !isExternal(task) && !(task.options.run ?? task.options.message)) {
    throw new UnknownWork(`In this worker's copy of DAG "${request.run.dagId}", task "${task.id}" has no code to run.`);
  }
  const inputsFor = inputReader(dag, task, request, host.store, secrets);
  const keyOf = await keyMaker(request, host.store);
  const contextFor = contextMaker(request);
  const outcomes = new Outcomes(request, host);

  for (const [position, instance] of request.instances.entries()) {
    const execution = new Execution(host, secrets, position);
    execution.readKey = () => keyOf(instance);
    const startedAt = Date.now();
    const findings = new FindingsOfAttempt(instance, secrets);
    const useKey = () => {
      findings.usedKey = true;
      return keyOf(instance);
    };
    const common = () => ({ startedAt, endedAt: Date.now(), ...findings.result() });
    const progress = new Progress(request, instance, execution);
    const attempt = async (): Promise<Product> => {
      if (instance.returned) return outputOfCall(instance.returned, (result) => outputOf(task, result, secrets));
      const own = { inputs: await inputsFor(instance), progress: await progress.read(), saveProgress: progress.save };
      return produce(task, contextFor(instance, Object.assign(own, findings.methods), execution, useKey), execution);
    };
    try {
      const output = await execution.run(attempt, request.timeout).finally(() => progress.settled());
      if (output === 'not_yet') outcomes.add(position, { ...common(), state: 'not_yet' });
      else if (output && 'args' in output) outcomes.add(position, { ...common(), state: 'prepared', ...output });
      else await outcomes.addSuccess(position, common(), output);
    } catch (thrown) {
      if (host.signal?.aborted && thrown === host.signal.reason) break;
      const error = toTaskError(thrown, secrets);
      const retryable = !isNonRetryable(thrown) && !(thrown instanceof FinalRejection);
      if (isSkip(thrown)) outcomes.add(position, { ...common(), state: 'skipped', reason: error.message });
      else if (isRetryAfter(thrown)) outcomes.add(position, { ...common(), state: 'postponed', pause: thrown.pause });
      else outcomes.add(position, { ...common(), state: 'failed', error, retryable });
    }
  }
  return { outcomes: await outcomes.finish() };
}
