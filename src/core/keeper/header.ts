import type { Plan } from '../../protocol/plan.js';

/** A Plan without its tasks, small enough to publish with every change to the ledger. */
export interface DagHeader extends Omit<Plan, 'format' | 'tasks' | 'policies' | 'params'> {
  /** The tasks that have `dependsOnPast`. */
  pastTasks: string[];
  waitsFor: { dag: string; task?: string }[];
  produces: { asset: string; taskId: string }[];
}

export function headerOf({ format, tasks, policies, params, ...rest }: Plan): DagHeader {
  const waits = tasks.flatMap((task) => task.waitFor ?? []);
  return {
    ...rest,
    pastTasks: tasks.filter((task) => task.dependsOnPast).map((task) => task.id),
    waitsFor: [...new Map(waits.map((wait) => [JSON.stringify(wait), wait])).values()],
    produces: tasks.flatMap((task) => (task.produces ?? []).map((asset) => ({ asset, taskId: task.id }))),
  };
}
