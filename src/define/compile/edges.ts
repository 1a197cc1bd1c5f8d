import { TempodagError } from '../../base/errors.js';
import type { Json } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { EachSource, PlanInput, PlanTask } from '../../protocol/plan.js';
import { isDag } from '../spec/dag.js';
import { eachSourcesOf } from '../spec/graph.js';
import type { Each, Task } from '../spec/handles.js';
import { keysOf } from '../spec/keys.js';
import { isSecret } from '../spec/resources.js';
import { isEach, isParams, isPrevious, isWhen } from '../spec/sources.js';
import { isTask } from '../spec/task.js';
import { didYouMean } from './fault.js';
import { json } from './literals.js';
import { Options } from './options.js';
import { checkSecret, isRecord, type Reader, refuse, schema } from './readers.js';

export type Edges = Required<Pick<PlanTask, 'parents' | 'inputs' | 'each' | 'when'>>;

/** Each suggestion looks at every id, so a DAG with thousands of faults gets them only for the first few. */
const MOST_SUGGESTIONS = 20;
const UNDEFINED_TASK = 'Check that the task is defined and exported, and that two files do not import each other.';

/** Turns references and ids into positions in one DAG's list of tasks. */
export class EdgeReader {
  private readonly byTask: Map<Task, number>;
  private readonly byId: Map<string, number>;
  private suggestions = 0;

  constructor(tasks: Task[]) {
    this.byTask = new Map(tasks.map((task, position) => [task, position]));
    this.byId = new Map(tasks.flatMap(({ id }, position) => (typeof id === 'string' ? [[id, position]] : [])));
  }

  read(task: Task, options: Options): Edges {
    const edges: Edges = { parents: [], inputs: [], each: [], when: [] };
    const parents = new Set<number>();
    const parent: Reader<number> = (value) => {
      const position = this.byTask.get(value as Task) ?? refuseTask(value);
      parents.add(position);
      return position;
    };

    const inputs = options.read('inputs', (value) =>
      isRecord(value)
        ? value
        : refuse(value, 'an object of named sources', 'Name each one, as in inputs: { orders: extract }.'),
    );
    for (const [name, source] of Object.entries(inputs ?? {})) {
      const input = options.check(`inputs.${name}`, source, (value) => readInput(name, value, parent));
      if (input) edges.inputs.push(input);
    }
    const awaited = new Set<number>();
    options.list('after', (value) => {
      if (isWhen(value)) edges.when.push({ task: parent(value.task), value: json(value.value) });
      else if (!isEach(value)) {
        const position = typeof value === 'string' ? (this.byId.get(value) ?? this.refuseId(value)) : parent(value);
        parents.add(position);
        awaited.add(position);
      }
    });
    for (const { name, each } of eachSourcesOf(task)) {
      const label = name === undefined ? 'after' : `inputs.${name}`;
      const source = options.check(label, each, () =>
        readEach(each, new Options(each.options, options.report, 'each.'), parent),
      );
      if (source && 'task' in source && awaited.has(source.task)) source.whole = true;
      if (source) edges.each.push(name === undefined ? source : { name, ...source });
    }

    const lengths = new Set(edges.each.flatMap((source) => ('values' in source ? source.values.length : [])));
    if (lengths.size > 1) {
      options.report(
        `Its each() lists have ${[...lengths].join(' and ')} items.`,
        'Give them the same length, as they are zipped.',
      );
    }
    return { ...edges, parents: [...parents] };
  }

  private refuseId(id: string): never {
    const near = this.suggestions++ < MOST_SUGGESTIONS ? didYouMean(id, this.byId.keys()) : undefined;
    return refuse(id, 'a task of this DAG', near ?? "Add that task to the DAG's `tasks`, or mend the id.");
  }
}

export function refuseTask(value: unknown): never {
  if (isDag(value)) return refuse(value, 'a task', 'To wait for another DAG, use waitFor({ dag }).');
  return refuse(
    value,
    'a task',
    value === undefined ? UNDEFINED_TASK : 'Use the value that task() or its like returns.',
  );
}

function readInput(name: string, source: unknown, parent: Reader<number>): PlanInput | undefined {
  if (isTask(source)) return { name, task: parent(source) };
  if (Array.isArray(source)) return { name, tasks: Array.from(source, (task) => parent(task)) };
  if (isSecret(source)) checkSecret(source);
  else if (isParams(source) || isPrevious(source)) schema(source.schema);
  else if (isWhen(source)) refuse(source, 'a source', 'Move it to `after`.');
  else if (!isEach(source)) {
    const fix =
      'Use a task, an array of tasks, each(), params(), previous() or secret(). A constant can be used in `run` directly.';
    refuse(source, 'a source', source === undefined ? UNDEFINED_TASK : fix);
  }
  return undefined;
}

function readEach(each: Each, options: Options, parent: Reader<number>): EachSource {
  options.allowOnly(new Set(['key']), 'each()');
  const keyed = options.read(
    'key',
    (key) =>
      typeof key === 'string' ||
      typeof key === 'function' ||
      refuse(key, 'a key', "Use a property's name, or a function of the item."),
  );
  const { source } = each;
  if (isTask(source)) return { task: parent(source), ...(keyed && { keyed }) };
  if (!Array.isArray(source))
    return refuse(
      source,
      'a list for each()',
      source === undefined ? UNDEFINED_TASK : 'Use an array, or a task that returns one.',
    );
  if (source.length > LIMITS.itemsPerMap) {
    throw new TempodagError(
      'bad_input',
      `each() has ${source.length} items, and the limit is ${LIMITS.itemsPerMap}. Group them into fewer.`,
    );
  }
  if (source.some(isTask))
    throw new TempodagError(
      'bad_input',
      'each() has tasks in its array. Use the array without each() to get their outputs.',
    );
  const values = json(source) as Json[];
  try {
    return { values, ...(keyed && { keys: keysOf(each, source) }) };
  } catch (error) {
    throw new TempodagError(
      'bad_input',
      `${String((error as Error)?.message).replace(/\.?$/, '.')} Give every item a key of its own.`,
    );
  }
}
