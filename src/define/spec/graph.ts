// Reads the edges of a spec. It passes over whatever is malformed, which the compiler reports.
import type { Dag } from './dag.js';
import type { Each, Task } from './handles.js';
import { isEach, isWhen } from './sources.js';
import { isTask } from './task.js';

function listed(list: unknown): unknown[] {
  if (!Array.isArray(list)) return [];
  // `flat` is slow enough to show in a large DAG, and few lists need it.
  return list.some(Array.isArray) ? list.flat() : list;
}

/** What a task lists in `after`, with arrays of tasks spread. */
const dependenciesOf = (task: Task): unknown[] => listed(task.options.after);

export const inputsOf = (task: Task): [name: string, source: unknown][] => Object.entries(task.options.inputs ?? {});

/** The tasks that `task` holds by reference: its parents, less those that it names by id. It may repeat one. */
function referencesOf(task: Task): Task[] {
  return [...inputsOf(task).flatMap(([, source]) => source), ...dependenciesOf(task)]
    .map((source) => (isEach(source) ? source.source : isWhen(source) ? source.task : source))
    .filter(isTask);
}

/** The tasks that a DAG lists, in order, and then those that they refer to. Each comes once. */
export function collectTasks(dag: Dag): Task[] {
  const tasks = new Set(listed(dag.options.tasks).filter(isTask));
  // A Set's iterator also visits what is added on the way.
  for (const task of tasks) for (const parent of referencesOf(task)) tasks.add(parent);
  return [...tasks];
}

/** A task's `each` sources in the order of `PlanTask.each`: those in `inputs`, by `name`, then those in `after`. */
export function eachSourcesOf(task: Task): { name?: string; each: Each }[] {
  return [
    ...inputsOf(task).flatMap(([name, source]) => (isEach(source) ? [{ name, each: source }] : [])),
    ...dependenciesOf(task).flatMap((source) => (isEach(source) ? [{ each: source }] : [])),
  ];
}
