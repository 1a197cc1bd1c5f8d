import type { Dag } from '../src/spec/dag.js';
import { collectTasks, inputsOf } from '../src/spec/graph.js';
import { isSecret, isWebhook } from '../src/spec/resources.js';
import type { Task } from '../src/spec/task.js';
import { UnknownWork } from './host.js';

interface DagIndex {
  tasks: Map<string, Task>;
  /** Every secret that can be seen without calling user code. */
  secretNames: string[];
}

const indexes = new WeakMap<Dag, DagIndex>();

function buildIndex(dag: Dag): DagIndex {
  const tasks = collectTasks(dag);
  const { onFailure, onSuccess, onDeadline } = dag.options;
  const values = tasks.flatMap((task) => [
    ...inputsOf(task).map(([, source]) => source),
    ...Object.values(task.options.env ?? {}),
    task.options.onFailure,
    task.options.onRetry,
  ]);
  const secrets = [...values, onFailure, onSuccess, onDeadline]
    .map((value: unknown) => (isWebhook(value) ? value.url : value))
    .filter(isSecret);
  return {
    tasks: new Map(tasks.map((task) => [task.id, task])),
    secretNames: [...new Set(secrets.map(({ name }) => name))],
  };
}

export function indexOf(dag: Dag): DagIndex {
  if (!indexes.has(dag)) indexes.set(dag, buildIndex(dag));
  return indexes.get(dag)!;
}

export function findTask(dag: Dag, taskId: string): Task {
  const task = indexOf(dag).tasks.get(taskId);
  if (!task) throw new UnknownWork(`This worker's copy of DAG "${dag.id}" has no task "${taskId}".`);
  return task;
}
