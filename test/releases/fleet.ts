// Workers in this process: the real task runtime, on the code that each was given.
import { planOf } from '../../src/define/compile/compile.js';
import { isOlder, type DeployedVersion } from '../../src/protocol/fit.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { performWork, UnknownWork } from '../../src/task-runtime/work.js';
import type { Driver } from '../core/run/driver.js';

const store = memoryStore();

/** The loader makes the version of a file's text, which these DAGs do not have. */
export const codeOf = async (dag, version: string) => ({ dag, plan: { ...(await planOf(dag)), version } });
export type Code = Awaited<ReturnType<typeof codeOf>>;

/** Has a worker with this code take one job. */
export async function serve(driver: Driver, work, { dag, plan }: Code, deploys: DeployedVersion[] = [], checks = true) {
  const request = JSON.parse(JSON.stringify(work.request));
  const { version } = plan;
  const handBack = (misfit) => driver.settle(work, { stopped: 'unknown_task', result: { outcomes: [], misfit } });
  if (request.type === 'callback') return driver.settle(work, {});
  if (isOlder(version, request.expects, deploys)) return handBack({ cause: 'older', version });
  try {
    const result = await performWork(dag, request, { store, root: '/', plan: checks ? plan : undefined });
    return driver.settle(work, { result: request.type === 'attempt' ? { ...result, version } : result });
  } catch (error) {
    if (!(error instanceof UnknownWork)) throw error;
    return handBack(error.misfit);
  }
}
