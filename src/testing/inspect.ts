import { outlineOf } from '../define/compile/compile.js';
import { TempodagError } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import type { TaskKind, TriggerRule } from '../protocol/plan.js';
import { policyOf } from '../protocol/policy.js';
import type { IsoInterval } from '../protocol/report.js';
import type { Dag } from '../define/spec/dag.js';
import { listIntervals } from '../timetable/list.js';
import { checkOptions } from './options.js';

export interface TaskNode {
  kind: TaskKind;
  /** Task ids, sorted. */
  parents: string[];
  children: string[];
  rule: TriggerRule;
  /** With the DAG's `defaults` applied, as are `timeout` and `pool`. */
  retries: number;
  /** Milliseconds. */
  timeout?: number;
  pool?: string;
  mapped: boolean;
}

/** The DAG's tasks by id. Throws if the definition has faults. */
export function graphOf(dag: Dag): Record<string, TaskNode> {
  const plan = outlineOf(dag);
  const children: string[][] = plan.tasks.map(() => []);
  for (const { id, parents = [] } of plan.tasks) for (const parent of parents) children[parent]!.push(id);
  return Object.fromEntries(
    plan.tasks.map((task, position): [string, TaskNode] => {
      const { id, kind = 'task', parents = [], rule = 'all_success', each } = task;
      const { retries, timeout, pool } = policyOf(plan, task);
      const edges = {
        parents: parents.map((parent) => plan.tasks[parent]!.id).sort(),
        children: children[position]!.sort(),
      };
      return [id, { kind, ...edges, rule, retries, timeout, pool, mapped: each !== undefined }];
    }),
  );
}

/**
 * The first `count` (default 10) intervals that begin at or after `from` (default now), within the DAG's bounds.
 * A DAG without a time schedule has none. Throws if the definition has faults.
 */
export function intervals(dag: Dag, options: { from?: string | Date; count?: number } = {}): IsoInterval[] {
  checkOptions(options, ['from', 'count'], 'intervals()');
  const { from, count = 10 } = options;
  if (!Number.isInteger(count) || count < 1 || count > LIMITS.intervalsPerRequest) {
    throw new TempodagError(
      'bad_input',
      `\`count\` is ${count}. Use a whole number from 1 to ${LIMITS.intervalsPerRequest}.`,
    );
  }
  return listIntervals(outlineOf(dag), { from, count });
}
