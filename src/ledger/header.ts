import type { Plan } from '../plan/plan.js';

/** What a deploy gives Temporal. The DAG's Schedule holds it, so it can be read with no worker running. */
export interface Deployment {
  format: number;
  project: string;
  plan: Plan;
  deployedAt: number;
  /** `deploy --prune` did not find the DAG, and `plan` is its last. */
  retired?: true;
}

/** A Plan without its tasks, small enough to publish with every change to the ledger. */
export interface DagHeader extends Omit<Plan, 'format' | 'tasks' | 'policies' | 'params'> {
  /** The tasks that have `dependsOnPast`. */
  pastTasks: string[];
  waitsFor: { dag: string; task?: string }[];
  produces: { asset: string; taskId: string }[];
}

export function headerOf({ format, tasks, policies, params, ...rest }: Plan): DagHeader {
  return {
    ...rest,
    pastTasks: tasks.filter((task) => task.dependsOnPast).map((task) => task.id),
    waitsFor: tasks.flatMap((task) => task.waitFor ?? []),
    produces: tasks.flatMap((task) => (task.produces ?? []).map((asset) => ({ asset, taskId: task.id }))),
  };
}
