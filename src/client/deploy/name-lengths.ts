import type { Fault } from '../../protocol/fault.js';
import { assetId, poolId, taskQueue } from '../../protocol/names.js';
import type { Plan } from '../../protocol/plan.js';

/** Of a workflow or a task queue, in Temporal's SQL tables. */
const LONGEST_NAME = 255;

/** A name that fits by itself may not with the project's before it. Only a server on Postgres or MySQL would say so. */
export function lengthFaults({ id, pools, policies, tasks, onAssets }: Plan, project: string): Fault[] {
  const assets = [...(onAssets?.assets ?? []), ...tasks.flatMap(({ produces = [] }) => produces)];
  const names = new Set([
    ...assets.map((asset) => assetId(project, asset)),
    ...pools.map(({ name }) => poolId(project, name)),
    ...policies.map(({ queue }) => taskQueue(project, queue)),
  ]);
  return [...names]
    .filter((name) => [...name].length > LONGEST_NAME)
    .map((name) => ({
      dagId: id,
      cause: `"${name}" has ${[...name].length} characters, and Temporal's database holds ${LONGEST_NAME}.`,
      fix: 'Shorten the name at its end, or that of the project.',
    }));
}
