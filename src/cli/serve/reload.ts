import { once } from 'node:events';
import { relative, resolve } from 'node:path';
import { watch } from 'chokidar';
import type { TempodagClient } from '../../client/types.js';
import { MODULE } from '../../define/load/files.js';
import type { Loaded } from '../../define/load/load.js';
import { load, showFaults } from '../definitions.js';
import { formatDeploy } from '../format/overview.js';
import { plain, some } from '../format/text.js';
import { complain, print, warn } from '../output.js';
import type { Fault } from '../../protocol/fault.js';

/** Editors save in several steps, and a checkout changes many files. */
const SETTLE_MS = 150;

interface Reloading {
  path: string;
  /** What the worker has loaded. */
  loaded: Loaded;
  client: TempodagClient;
  worker: { reload(): Promise<unknown> };
  stop: AbortSignal;
  onFaults(faults: Fault[]): void;
}

/** Deploys now, and again whenever a DAG file or one that it imports changes. */
export async function keepDeployed({ path, loaded, client, worker, stop, onFaults }: Reloading): Promise<void> {
  let serving = loaded;
  const everServed = new Set<string>();
  let files = new Set(loaded.sources);
  let broken = loaded.faults.length > 0;
  const root = resolve(path);
  const watcher = watch([root, ...files], {
    ignoreInitial: true,
    ignored: (file) =>
      !files.has(file) &&
      file.startsWith(root) &&
      /[\\/](node_modules|\.[^\\/]+)([\\/]|$)/.test(file.slice(root.length)),
  });
  stop.addEventListener('abort', () => void watcher.close());
  watcher.on('error', (error) => warn(`Edits may go unnoticed: ${(error as Error).message}`));

  async function deploy({ dags, faults }: Loaded): Promise<void> {
    if (dags.length + faults.length === 0) {
      onFaults([]);
      return warn(`${path} holds no DAG, so nothing was deployed or retired.`);
    }
    for (const { plan } of dags) everServed.add(plan.id);
    // A DAG whose file has gone would go on starting runs that no worker can do.
    const result = await client.deploy(path, { prune: everServed.size > dags.length });
    showFaults(result.faults);
    onFaults(result.faults);
    const changed = result.dags.filter(({ action }) => action !== 'unchanged');
    if (changed.length > 0) print(formatDeploy({ ...result, dags: changed }));
  }

  async function reload(changed: string[]): Promise<void> {
    const next = await load(path);
    // A broken file's imports are unknown, so go on watching those that it had.
    broken = next.faults.length > 0;
    files = new Set([...next.sources, ...(broken ? files : [])]);
    watcher.add([...files]);
    const ids = new Set(next.dags.map(({ plan }) => plan.id));
    const lost = serving.dags.map(({ plan }) => plan.id).filter((id) => !ids.has(id));
    if (lost.length > 0 && broken) {
      showFaults(next.faults);
      onFaults(next.faults);
      return warn('The last good deploy stays in use until this is mended.');
    }
    await worker.reload();
    await deploy(next);
    serving = next;
    print(
      plain(
        `reloaded: ${some(
          changed.map((file) => relative('.', file)),
          3,
        )}`,
      ),
    );
  }

  const first = once(watcher, 'ready').then(() => deploy(loaded));
  let queue = first.catch(() => {});
  let timer: NodeJS.Timeout | undefined;
  const changed = new Set<string>();
  const drain = async () => {
    const batch = [...changed];
    changed.clear();
    if (batch.length > 0 && !stop.aborted) await reload(batch).catch((error: Error) => complain(error.message));
  };
  watcher.on('all', (event, file) => {
    // Tasks may write data beside the DAG files, but a new file may be the import that a broken one lacks.
    if (!files.has(file) && !MODULE.test(file) && !(broken && event === 'add' && file.endsWith('.json'))) return;
    changed.add(file);
    clearTimeout(timer);
    timer = setTimeout(() => (queue = queue.then(drain)), SETTLE_MS);
  });
  await first;
}
