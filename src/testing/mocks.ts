import { DateTime } from 'luxon';
import { didYouMean } from '../define/compile/fault.js';
import { TempodagError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { splitName } from '../core/run/index.js';
import type { Context } from '../define/spec/context.js';
import { dag, type Dag } from '../define/spec/dag.js';
import { collectTasks, eachSourcesOf, inputsOf } from '../define/spec/graph.js';
import type { Source, Task } from '../define/spec/handles.js';
import { isSecret } from '../define/spec/resources.js';
import type { WorkHost } from '../task-runtime/execution.js';
import { argsOf, isExternal } from '../task-runtime/external.js';
import { Secrets } from '../task-runtime/secrets.js';

export interface MockContext extends Context {
  /** The virtual clock, in the DAG's zone. */
  now: DateTime<true>;
  /** Virtual milliseconds since the run started. */
  elapsed: number;
  /** For a `workflow` or `activity` task, what it would send. Otherwise empty. */
  args: Json[];
}

/**
 * A task's result, an `Error` for it to throw, or a function to run in its place. The task's `output` schema still
 * applies. For `waitFor` and `approval`, `true` ends the wait, and `false` never ends it or rejects the approval.
 */
export type Mock = ((context: MockContext) => unknown) | object | string | number | boolean | null | undefined;

/** By a task's id, or by the name of one item, such as `fetch[b]`. */
export type Mocks = Readonly<Record<string, Mock>>;

export type Clock = () => { now: number; elapsed: number };

interface Surroundings extends Pick<WorkHost, 'root' | 'secrets'> {
  clock: Clock;
}

/** By the name of each mocked task or item, a DAG in which that task runs the mock. */
export function applyMocks(real: Dag, mocks: Mocks | readonly Mocks[], around: Surroundings): Map<string, Dag> {
  const tasks = new Map(collectTasks(real).map((task) => [task.id, task]));
  const mocked = new Map<string, Dag>();
  for (const [name, mock] of [mocks].flat().flatMap((some) => Object.entries(some))) {
    const { id, key } = splitName(name);
    const task = tasks.get(id);
    if (!task) {
      const fix = didYouMean(id, tasks.keys()) ?? "Name mocks by their tasks' ids.";
      throw new TempodagError('not_found', `DAG "${real.id}" has no task "${id}" to mock. ${fix}`);
    }
    if (key !== undefined && eachSourcesOf(task).length === 0)
      throw new TempodagError('bad_input', `Task "${id}" is not mapped, so it has no item to mock. Mock "${id}".`);
    mocked.set(name, dag({ id: real.id, tasks: [standIn(task, mock, around)] }));
  }
  return mocked;
}

function standIn(task: Task, mock: Mock, { clock, root, secrets = new Map() }: Surroundings): Task {
  // A test should not need the secrets of a task that it does not run.
  const sources = inputsOf(task) as [string, Source][];
  const isLacking = (source: Source) => isSecret(source) && !secrets.has(source.name);
  const placeholders = sources.flatMap(([name, source]) =>
    isSecret(source) && isLacking(source) ? [[name, `<${source.name}>`] as const] : [],
  );
  const inputs = Object.fromEntries(sources.filter(([, source]) => !isLacking(source)));

  async function run(context: Context): Promise<unknown> {
    const args = isExternal(task)
      ? await argsOf(task, context, new Secrets(root, [...secrets.keys()], [], secrets))
      : [];
    if (mock instanceof Error) throw mock;
    if (typeof mock !== 'function') return mock;
    const { now, elapsed } = clock();
    // A copy would read `idempotencyKey`, which not every item has.
    return mock(
      Object.assign(context, {
        inputs: { ...context.inputs, ...Object.fromEntries(placeholders) },
        now: DateTime.fromMillis(now, { zone: context.logicalDate.zone }) as DateTime<true>,
        elapsed,
        args,
      }),
    );
  }
  return { ...task, kind: task.kind === 'sensor' ? 'sensor' : 'task', options: { ...task.options, inputs, run } };
}
