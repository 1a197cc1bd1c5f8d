import type { Plan } from '../../protocol/plan.js';
import { type Read, waitsOf } from '../../protocol/reads.js';

/** A Plan without its tasks, small enough to publish with every change to the ledger. */
export interface DagHeader extends Omit<Plan, 'format' | 'tasks' | 'policies' | 'params'> {
  /** The tasks that have `dependsOnPast`. */
  pastTasks: string[];
  waitsFor: (Read & { dag: string })[];
  /** Its `previous()` inputs. */
  previous?: (Read & { task: string })[];
  produces: { asset: string; taskId: string }[];
}

const distinct = <Item>(items: Item[]): Item[] => [...new Map(items.map((one) => [JSON.stringify(one), one])).values()];

/** The tasks whose outcomes the DAG's own later runs need. */
export const ownTracked = ({ pastTasks, previous = [] }: DagHeader): string[] => [
  ...new Set([...pastTasks, ...previous.map(({ task }) => task)]),
];

export function headerOf({ format, tasks, policies, params, ...rest }: Plan): DagHeader {
  const previous = distinct(tasks.flatMap((spec) => spec.previous?.map(({ name, ...read }) => read) ?? []));
  return {
    ...rest,
    pastTasks: tasks.filter((task) => task.dependsOnPast).map((task) => task.id),
    waitsFor: distinct(tasks.flatMap(waitsOf)),
    ...(previous.length > 0 && { previous }),
    produces: tasks.flatMap((task) => (task.produces ?? []).map((asset) => ({ asset, taskId: task.id }))),
  };
}
