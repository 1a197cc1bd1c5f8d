import { relative } from 'node:path';
import type { PreloadedDeployOptions } from '../../client/deploy/deploy.js';
import type { TempodagClient } from '../../client/types/index.js';
import type { Loaded } from '../../define/load/load.js';
import type { Fault } from '../../protocol/fault.js';
import type { RunningWorker } from '../../worker/worker.js';
import { showFaults } from '../definitions.js';
import { formatDeploy } from '../format/deploy.js';
import { plain, some } from '../format/text.js';
import { complain, print, warn } from '../output.js';
import { ProjectWatcher } from './watch.js';

/** Editors save in several steps, and a checkout changes many files. */
const SETTLE_MS = 150;

interface Reloading {
  path: string;
  client: TempodagClient;
  /** It must be `watched`. What it has loaded is what is deployed. */
  worker: RunningWorker;
  /** A time before the worker first read the files. */
  since: number;
  stop: AbortSignal;
  onFaults(faults: Fault[]): void;
}

/** Deploys now, and again whenever a DAG file or one that counts in its version changes. */
export async function keepDeployed({ path, client, worker, since, stop, onFaults }: Reloading): Promise<void> {
  const everServed = new Set<string>();
  const changed = new Set<string>();
  let loading = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const watcher = new ProjectWatcher(path, (file) => {
    changed.add(file);
    // This edit may mend the file that a load is waiting for.
    loading.abort();
    clearTimeout(timer);
    timer = setTimeout(() => (queue = queue.then(reload)), SETTLE_MS);
  });
  stop.addEventListener('abort', () => void watcher.close());

  async function deploy(loaded: Loaded): Promise<void> {
    const { dags, faults } = loaded;
    if (dags.length + faults.length === 0) {
      onFaults([]);
      return warn(`${path} holds no DAG, so nothing was deployed or retired.`);
    }
    for (const { plan } of dags) everServed.add(plan.id);
    // A DAG whose file has gone would go on starting runs that no worker can do.
    const options: PreloadedDeployOptions = { prune: everServed.size > dags.length, loaded };
    const result = await client.deploy(path, options);
    showFaults(result.faults);
    onFaults(result.faults);
    const deployed = result.dags.filter(({ action }) => action !== 'unchanged');
    if (deployed.length > 0) print(formatDeploy({ ...result, dags: deployed }));
    const kept = worker.dagIds.filter((id) => !dags.some(({ plan }) => plan.id === id));
    if (kept.length > 0) warn(`The last good deploy of ${some(kept)} stays in use until this is mended.`);
  }

  async function reload(): Promise<void> {
    if (changed.size === 0 || stop.aborted) return;
    const batch = [...changed];
    changed.clear();
    const { signal } = (loading = new AbortController());
    const startedAt = Date.now();
    try {
      await worker.reload({ signal });
    } catch (error) {
      if (signal.aborted) batch.forEach((file) => changed.add(file));
      else if (!stop.aborted) complain((error as Error).message);
      return;
    }
    if (stop.aborted) return;
    const loaded = worker.definitions!;
    watcher.follow(loaded, startedAt);
    const names = batch.map((file) => relative('.', file));
    await deploy(loaded).then(
      () => print(plain(`reloaded: ${some(names, 3)}`)),
      (error: Error) => complain(error.message),
    );
  }

  const first = watcher.start(worker.definitions!, since).then(() => deploy(worker.definitions!));
  let queue = first.catch(() => {});
  await first;
}
