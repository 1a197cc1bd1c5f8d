import type { AttemptRequest, InstanceRequest } from '../protocol/work.js';
import { recheckParams } from '../define/compile/params.js';
import type { Dag } from '../define/spec/dag.js';
import { inputsOf } from '../define/spec/graph.js';
import type { Task } from '../define/spec/handles.js';
import { isSecret } from '../define/spec/resources.js';
import { isParams, isPrevious } from '../define/spec/sources.js';
import type { Store } from '../store/store.js';
import { resolveInput } from '../store/values.js';
import { FinalRejection } from './rejection.js';
import { parseWith } from './schema.js';
import type { Secrets } from './secrets.js';
import type { Input } from '../protocol/value.js';

/** Copying a larger input for every item of a batch would take longer than the items do. */
const MAX_COPIED_LENGTH = 8 * 1024;

function freeze(value: unknown): void {
  if (typeof value !== 'object' || value === null) return;
  Object.values(Object.freeze(value)).forEach(freeze);
}

/** Makes the function that gives each instance of a request its `inputs`. No instance can change another's. */
export function inputReader(dag: Dag, task: Task, request: AttemptRequest, store: Store, secrets: Secrets) {
  const sharedByBatch = new Map<Input, () => unknown>();

  async function readShared(input: Input): Promise<unknown> {
    if (request.instances.length === 1) return resolveInput(store, input);
    if (!sharedByBatch.has(input)) {
      const value = await resolveInput(store, input);
      const small = (JSON.stringify(value) ?? '').length <= MAX_COPIED_LENGTH;
      if (!small) freeze(value);
      sharedByBatch.set(input, () => (small ? structuredClone(value) : value));
    }
    return sharedByBatch.get(input)!();
  }

  async function refuseOutdatedParams(): Promise<void> {
    const faults = request.params === undefined ? [] : await recheckParams(dag, task, request.params);
    if (faults.length === 0) return;
    const message = `This run's params no longer fit its DAG, so trigger the date again with others. ${faults.join('; ')}`;
    throw new FinalRejection(message, { name: 'SchemaError' });
  }

  const sources = inputsOf(task);
  let paramsChecked: Promise<void> | undefined;
  return async ({ item }: InstanceRequest): Promise<Record<string, unknown>> => {
    const inputs: [string, unknown][] = [];
    for (const [name, source] of sources) {
      if (isPrevious(source)) {
        const value = await resolveInput(store, request.inputs[name] ?? {});
        inputs.push([name, value === undefined ? value : await parseWith(source.schema, value, 'previous')]);
      }
      if (isSecret(source)) inputs.push([name, secrets.read(source.name)]);
      if (isParams(source)) {
        await (paramsChecked ??= refuseOutdatedParams());
        inputs.push([name, await parseWith(source.schema, structuredClone(request.params ?? {}), 'params')]);
      }
    }
    for (const [name, input] of Object.entries(request.inputs)) {
      if (!isPrevious(task.options.inputs?.[name])) inputs.push([name, await readShared(input)]);
    }
    for (const [name, input] of Object.entries(item?.inputs ?? {}))
      inputs.push([name, await resolveInput(store, input)]);
    return Object.fromEntries(inputs);
  };
}
