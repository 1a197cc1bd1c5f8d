import { DateTime } from 'luxon';
import { didYouMean } from '../define/compile/fault.js';
import { TempodagError } from '../base/errors.js';
import type { Context } from '../define/spec/context.js';
import { dag, type Dag } from '../define/spec/dag.js';
import { collectTasks, inputsOf } from '../define/spec/graph.js';
import type { Source, Task } from '../define/spec/handles.js';
import { isSecret } from '../define/spec/resources.js';

export interface MockContext extends Context {
  /** The virtual clock, in the DAG's zone. */
  now: DateTime<true>;
  /** Virtual milliseconds since the run started. */
  elapsed: number;
}

/**
 * A task's result, an `Error` for it to throw, or a function to run in its place. The task's `output` schema still
 * applies. For `waitFor` and `approval`, `true` ends the wait, and `false` never ends it or rejects the approval.
 */
export type Mock = ((context: MockContext) => unknown) | object | string | number | boolean | null | undefined;

export type Clock = () => { now: number; elapsed: number };

/** For each mocked task's id, a DAG in which that task runs its mock. */
export function applyMocks(real: Dag, mocks: Record<string, Mock>, clock: Clock): Map<string, Dag> {
  const tasks = new Map(collectTasks(real).map((task) => [task.id, task]));
  return new Map(
    Object.entries(mocks).map(([id, mock]) => {
      const task = tasks.get(id);
      if (task) return [id, dag({ id: real.id, tasks: [standIn(task, mock, clock)] })];
      const fix = didYouMean(id, tasks.keys()) ?? "Name mocks by their tasks' ids.";
      throw new TempodagError('not_found', `DAG "${real.id}" has no task "${id}" to mock. ${fix}`);
    }),
  );
}

function standIn(task: Task, mock: Mock, clock: Clock): Task {
  // A test should not need the secrets of a task that it does not run.
  const sources = inputsOf(task) as [string, Source][];
  const placeholders = sources.flatMap(([name, source]) =>
    isSecret(source) ? [[name, `<${source.name}>`] as const] : [],
  );
  const inputs = Object.fromEntries(sources.filter(([, source]) => !isSecret(source)));

  function run(context: Context): unknown {
    if (mock instanceof Error) throw mock;
    if (typeof mock !== 'function') return mock;
    const { now, elapsed } = clock();
    // A copy would read `idempotencyKey`, which not every item has.
    return mock(
      Object.assign(context, {
        inputs: { ...context.inputs, ...Object.fromEntries(placeholders) },
        now: DateTime.fromMillis(now, { zone: context.logicalDate.zone }) as DateTime<true>,
        elapsed,
      }),
    );
  }
  return { ...task, kind: task.kind === 'sensor' ? 'sensor' : 'task', options: { ...task.options, inputs, run } };
}
