import { within } from '../../base/within.js';
import { isRetired, type Ledger } from '../../core/keeper/index.js';
import type { ClientContext } from '../../temporal/context.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { liveWorkers, readLoad } from '../../temporal/workers.js';
import type { Unserved } from '../types/index.js';

const STORE_MS = 1000;

const NOT_LOADED: Unserved = {
  cause: 'not_loaded',
  message:
    'No worker has loaded this DAG, so its tasks cannot run. Restart the workers on code that has it, ' +
    'or retire it with `tempodag deploy --prune`.',
};
const OLD_CODE: Unserved = {
  cause: 'old_code',
  message: 'Its file no longer loads, so runs and reruns use its last good code until that is mended.',
};

async function judgeProject(ctx: ClientContext, project: string): Promise<(dagId: string) => Unserved | undefined> {
  const workers = await liveWorkers(ctx.temporal, project);
  if (workers.length === 0) {
    const message = `No worker is running for the project "${project}". Start one with \`tempodag worker\`.`;
    return () => ({ cause: 'no_worker', message });
  }
  const reading = mapCalls(workers, (identity) => readLoad({ ...ctx, project }, identity));
  const loads = (await within(STORE_MS, reading))?.filter((load) => load !== undefined);
  // A worker that writes to another store may have any DAG.
  if (loads?.length !== workers.length) return () => undefined;
  const loaded = new Set(loads.flatMap(({ dagIds }) => dagIds));
  const outdated = new Set(loads.flatMap((load) => load.outdated));
  return (dagId) => (outdated.has(dagId) ? OLD_CODE : loaded.has(dagId) ? undefined : NOT_LOADED);
}

/** Says of each of these DAGs why its latest code would not run now. */
export async function findUnserved(ctx: ClientContext, dags: { ledger: Ledger }[]) {
  const projects = [...new Set(dags.map(({ ledger }) => ledger.project))];
  const judges = new Map(await mapCalls(projects, async (name) => [name, await judgeProject(ctx, name)] as const));
  return (ledger: Ledger) => (isRetired(ledger) ? undefined : judges.get(ledger.project)?.(ledger.dag.id));
}
