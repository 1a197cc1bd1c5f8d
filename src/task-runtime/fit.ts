// Refuses a job that this copy of the DAG was not written for.
import type { Task } from '../define/spec/handles.js';
import { eachSourcesOf, inputsOf } from '../define/spec/graph.js';
import { storedFault } from '../define/spec/output-fit.js';
import { isTask } from '../define/spec/task.js';
import type { Expectation, Misfit } from '../protocol/fit.js';
import type { Plan } from '../protocol/plan.js';
import type { Input } from '../protocol/value.js';
import { wiringsOf } from '../protocol/wiring.js';
import type { AttemptRequest, KeysRequest } from '../protocol/work.js';
import type { Store } from '../store/store.js';
import { resolveInput } from '../store/values.js';

const ISSUE_LENGTH = 200;
const MOST_PRODUCERS = 100;

export function wiringMisfit(plan: Plan, taskId: string, expects: Expectation): Misfit | undefined {
  const wiring = wiringsOf(plan).get(taskId);
  return wiring === expects.wiring ? undefined : { cause: wiring ? 'rewired' : 'removed', version: plan.version };
}

/** What a job reads of one task: all its output, or the part that one item maps over. */
interface Reading {
  producer: Task;
  input: Input;
  part?: boolean;
}

/** The wiring is known to match. */
function readingsOf(task: Task, request: AttemptRequest | KeysRequest): Reading[] {
  const lists = eachSourcesOf(task);
  if (request.type === 'keys') return [{ producer: lists[request.source]!.each.source as Task, input: request.list }];
  const whole = inputsOf(task).flatMap(([name, source]): Reading[] => {
    const input = request.inputs[name]!;
    if (!Array.isArray(source)) return isTask(source) ? [{ producer: source, input }] : [];
    return (source as Task[]).map((producer, at) => ({ producer, input: (input as { list: Input[] }).list[at]! }));
  });
  const parts = lists.flatMap(({ name, each: { source } }) =>
    name !== undefined && isTask(source)
      ? request.instances.map(({ item }) => ({ producer: source, input: item!.inputs[name]!, part: true }))
      : [],
  );
  return [...whole, ...parts];
}

/** The check of those inputs that other code made, if any has a schema. Schemas are user code. */
export function shapeCheck(
  { version }: Plan,
  task: Task,
  request: AttemptRequest | KeysRequest,
  expects: Expectation,
  store: Store,
): (() => Promise<Misfit | undefined>) | undefined {
  const { origins = {} } = expects;
  const originOf = ({ id }: Task) => (Object.hasOwn(origins, id) ? origins[id]! : { version: expects.version });
  const foreign = readingsOf(task, request).filter(
    ({ producer }) => producer.options.output && originOf(producer)?.version !== version,
  );
  if (foreign.length === 0) return undefined;

  return async () => {
    const faults = new Map<string, string>();
    for (const { producer, input, part } of foreign) {
      if (faults.has(producer.id) || faults.size === MOST_PRODUCERS) continue;
      const value = await resolveInput(store, input);
      const isMapped = eachSourcesOf(producer).length > 0;
      const values = isMapped && !part && Array.isArray(value) ? value : [value];
      const stored = { origin: originOf(producer), values, elements: part && !isMapped };
      const fault = await storedFault(producer.options.output!, stored);
      if (fault) faults.set(producer.id, fault.slice(0, ISSUE_LENGTH));
    }
    const [issue] = faults.values();
    return issue === undefined ? undefined : { cause: 'reshaped', version, producers: [...faults.keys()], issue };
  };
}
