import type { Plan, PlanTask } from '../../protocol/plan.js';
import { type PoolSize, sameSize } from '../../protocol/pool.js';
import { cached } from '../../timetable/units.js';
import { didYouMean, type Fault } from './fault.js';
import { formatCycle, sortParentsFirst } from './order.js';
import { describeClash, SHARE_THE_POOL } from './pools.js';
import { waitsOf } from '../../protocol/reads.js';

/**
 * The faults between DAGs, each under the id of one of `plans`. DAGs in `alreadyDeployed` count as known, except those
 * that `plans` replace.
 */
export function checkSystem(plans: Plan[], alreadyDeployed: Plan[] = []): Fault[] {
  const all = new Map([...alreadyDeployed, ...plans].map((plan) => [plan.id, plan]));
  const fresh = new Set(plans.map(({ id }) => id));
  return [...checkWaits(all, fresh), ...checkCycles([...all.values()], fresh), ...checkPools(plans)];
}

/** Leaves out the DAGs with `clashes`. Those stay as they are `deployed`, so the rest are checked again beside that. */
export function setAside(plans: Plan[], clashes: Fault[], deployed: Plan[]): { sound: Plan[]; clashes: Fault[] } {
  const faulty = new Set(clashes.map(({ dagId }) => dagId));
  const sound = plans.filter(({ id }) => !faulty.has(id));
  if (sound.length === plans.length) return { sound, clashes };
  return setAside(sound, [...clashes, ...checkSystem(sound, deployed)], deployed);
}

const waitsIn = (tasks: PlanTask[]) =>
  tasks.flatMap((spec) => waitsOf(spec).map((wait) => ({ ...wait, taskId: spec.id })));

function* checkWaits(all: Map<string, Plan>, fresh: Set<string>): Iterable<Fault> {
  const taskIds = new Map<string, Set<string>>();
  for (const { id: dagId, tasks } of all.values()) {
    for (const { taskId, dag, task } of waitsIn(tasks)) {
      const upstream = all.get(dag);
      if (!upstream) {
        const fix = didYouMean(dag, all.keys()) ?? 'Put that DAG in the same folder, or deploy it first.';
        if (fresh.has(dagId)) yield { dagId, taskId, cause: `It waits for the unknown DAG "${dag}".`, fix };
        continue;
      }
      const known = cached(taskIds, dag, () => new Set(upstream.tasks.map(({ id }) => id)));
      if (task === undefined || known.has(task)) continue;
      if (fresh.has(dagId)) {
        const fix = didYouMean(task, known) ?? 'Name one of its tasks, or leave `task` out to wait for whole runs.';
        yield { dagId, taskId, cause: `It waits for "${task}", which is not a task of DAG "${dag}".`, fix };
      } else if (fresh.has(dag)) {
        const cause = `It has no task "${task}", which the deployed DAG "${dagId}" waits for.`;
        yield { dagId: dag, cause, fix: 'Keep that task, or change both DAGs in one deploy.' };
      }
    }
  }
}

/** Assets are nodes too, which keeps the graph linear in size and names them in the path. */
function checkCycles(plans: Plan[], fresh: Set<string>): Fault[] {
  const names = plans.map(({ id }) => id).sort();
  const positions = new Map(names.map((id, position) => [id, position]));
  const parents: Set<number>[] = names.map(() => new Set());
  const asset = (name: string) =>
    cached(positions, `asset ${name}`, () => (parents.push(new Set()), names.push(`asset ${name}`) - 1));
  for (const { id, onAssets, tasks } of plans) {
    const position = positions.get(id)!;
    for (const name of onAssets?.assets ?? []) parents[position]!.add(asset(name));
    for (const { dag } of tasks.flatMap(waitsOf)) if (positions.has(dag)) parents[position]!.add(positions.get(dag)!);
    for (const { produces = [] } of tasks) {
      for (const produced of produces.map(asset)) parents[produced]!.add(position);
    }
  }
  return sortParentsFirst(parents.map((set) => [...set])).cycles.flatMap((cycle) => {
    const path = cycle.map((position) => names[position]!);
    const cause = `It is part of a cycle across DAGs: ${formatCycle(path)}.`;
    const fix = 'Remove one of these waits or assets. To wait for a previous interval, use `dependsOnPast`.';
    return path.slice(1).flatMap((dagId) => (fresh.has(dagId) ? { dagId, cause, fix } : []));
  });
}

/** A size that differs only from a deployed DAG's is no fault: that is how a pool is resized. */
function checkPools(plans: Plan[]): Fault[] {
  const sizes = new Map<string, Map<string, { dagId: string; size: PoolSize }>>();
  for (const { id: dagId, pools } of plans)
    for (const size of pools) cached(sizes, size.name, () => new Map()).set(JSON.stringify(size), { dagId, size });
  return plans.flatMap(({ id: dagId, pools }) =>
    pools.flatMap((own) => {
      const other = [...sizes.get(own.name)!.values()].find(({ size }) => !sameSize(size, own));
      if (!other) return [];
      return {
        dagId,
        cause: `${describeClash(own.name, own, other.size)} in DAG "${other.dagId}".`,
        fix: SHARE_THE_POOL,
      };
    }),
  );
}
