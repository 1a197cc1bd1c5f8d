import type { Dag } from '../define/spec/dag.js';
import { collectTasks } from '../define/spec/graph.js';
import type { Task } from '../define/spec/handles.js';
import { UnknownWork } from './unknown-work.js';

const indexes = new WeakMap<Dag, Map<string, Task>>();

export function findTask(dag: Dag, taskId: string): Task {
  if (!indexes.has(dag)) indexes.set(dag, new Map(collectTasks(dag).map((task) => [task.id, task])));
  const task = indexes.get(dag)!.get(taskId);
  if (!task) throw new UnknownWork(`This worker's copy of DAG "${dag.id}" has no task "${taskId}".`);
  return task;
}
