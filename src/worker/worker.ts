import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { TempodagError } from '../base/errors.js';
import { findProject } from '../base/project.js';
import { readBuild } from '../protocol/build.js';
import { DEFAULT_QUEUE } from '../protocol/names.js';
import { openStore } from '../store/open.js';
import { Dispatcher } from './dispatcher.js';
import type { Catalog } from '../task-runtime/child/messages.js';
import type { Polling } from './polling.js';
import type { Fault } from '../protocol/fault.js';
import type { ClientOptions } from '../protocol/client-options.js';
import type { AttentionItem } from '../protocol/attention.js';

/** Most tasks wait on a database or a service, and those share processes. */
const DEFAULT_CONCURRENCY = 100;
/** With the time that handing back takes, this fits the 30 s that Kubernetes allows. */
const DEFAULT_GRACE_MS = 20_000;
/** How long a stopping worker tries to report to a server that does not answer. */
const REPORT_WITHIN_MS = 4000;

export interface WorkerOptions extends ClientOptions {
  /** A DAG file or a folder of them. */
  path: string;
  /** Default: the default queue, whose workers also run the workflows. `all` adds every queue that a task names. */
  queues?: string[] | 'all';
  /** It also takes the tasks of runs that are pinned to this build. Default: `TEMPODAG_BUILD`. */
  build?: string;
  /** Tasks at once, across all queues. */
  concurrency?: number;
  metricsPort?: number;
  /** Gives the items that the metrics count. */
  readAttention?: () => Promise<AttentionItem[]>;
  /** The caller reloads it after each edit. A DAG whose file then fails to load goes on with its last good code. */
  watched?: boolean;
  /** Receives notices, one line each. */
  onMessage?(message: string): void;
  /** Receives each warning that a DAG's keeper raises on this worker. */
  onWarning?(dagId: string, message: string): void;
}

export interface Loaded {
  dagIds: string[];
  faults: Fault[];
}

/** `dagIds` and `faults` are those of the latest load. */
export interface RunningWorker extends Readonly<Loaded> {
  readonly build?: string;
  /** Loads the files again in new processes. Tasks that are running finish in the old ones. */
  reload(options?: { signal?: AbortSignal }): Promise<Loaded>;
  /** What the latest load found, if it is `watched`. */
  readonly definitions: Catalog['definitions'];
  /** Gives running tasks `graceMs` to end, then hands them back. A second call can shorten the wait. */
  stop(options?: { graceMs?: number }): Promise<void>;
  /** Resolves once it has stopped, and rejects if it had to stop because of a failure. */
  readonly done: Promise<void>;
}

function checkOptions({ concurrency, metricsPort }: WorkerOptions): void {
  if (concurrency !== undefined && !(Number.isSafeInteger(concurrency) && concurrency > 0)) {
    throw new TempodagError('bad_input', `The concurrency must be a whole number above 0, not ${concurrency}.`);
  }
  if (metricsPort !== undefined && !(Number.isInteger(metricsPort) && metricsPort > 0 && metricsPort < 65_536)) {
    throw new TempodagError('bad_input', `The port for metrics must be from 1 to 65535, not ${metricsPort}.`);
  }
}

function queuesToServe({ queues }: WorkerOptions, catalog: Catalog): string[] {
  if (queues === 'all') return [DEFAULT_QUEUE, ...catalog.queues];
  return queues?.length ? queues : [DEFAULT_QUEUE];
}

/** A missing path is left for the load to explain. */
const realPathOf = (path: string) => (existsSync(path) ? realpathSync(path) : resolve(path));

/** Resolves once it polls. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  checkOptions(options);
  const build = readBuild(options.build ?? process.env.TEMPODAG_BUILD);
  const { root: namedRoot } = findProject(options.path);
  const store = openStore(options.store, namedRoot).location;
  // Once, so that a link that is pointed at another checkout does not move the worker there.
  const [path, root] = [realPathOf(options.path), realPathOf(namedRoot)];
  const notify = (text: string) => {
    for (const line of text.split(/\r?\n/)) if (line.trim()) options.onMessage?.(line);
  };

  const dispatcher = new Dispatcher({ path, root, store, watched: options.watched ?? false }, notify);
  let failure: unknown;
  let requestStop!: () => void;
  let endGrace!: () => void;
  const stopRequested = new Promise<void>((resolve) => (requestStop = resolve));
  const graceOver = new Promise<void>((resolve) => (endGrace = resolve));
  const onFailure = (error: unknown) => {
    failure ??= error;
    requestStop();
    endGrace();
  };

  const loading = dispatcher.load();
  const concurrency = options.concurrency ?? DEFAULT_CONCURRENCY;
  const connecting = import('./polling.js').then(({ connectPolling }) =>
    connectPolling({ ...options, build, path, store, concurrency, dispatcher, notify, onFailure }),
  );
  let catalog: Catalog;
  let polling: Polling;
  try {
    [catalog, polling] = await Promise.all([loading, connecting]);
    await polling.serve(queuesToServe(options, catalog), catalog.dagIds);
  } catch (error) {
    const disconnect = (connected: Polling) => connected.shutDown().then(() => connected.close());
    await Promise.allSettled([dispatcher.close(), connecting.then(disconnect)]);
    throw error;
  }
  dispatcher.warmUp();

  let stopping = false;
  let reloads: Promise<unknown> = Promise.resolve();
  async function reload(signal?: AbortSignal): Promise<Loaded> {
    if (!stopping) catalog = await dispatcher.load(signal);
    if (!stopping) await polling.serve(queuesToServe(options, catalog), catalog.dagIds);
    if (!stopping) dispatcher.warmUp();
    return { dagIds: dispatcher.dagIds, faults: catalog.faults };
  }

  const done = stopRequested.then(async () => {
    stopping = true;
    await polling.activity.drain();
    const reported = polling.shutDown();
    await Promise.race([reported, graceOver]);
    await polling.activity.handBack();
    await dispatcher.close();
    await reloads;
    // A reload that was under way may have added a queue.
    await Promise.race([polling.shutDown(), new Promise((resolve) => setTimeout(resolve, REPORT_WITHIN_MS).unref())]);
    await polling.close();
    if (failure) throw failure;
  });
  // A caller need not look at `done`.
  done.catch(() => {});

  return {
    get dagIds() {
      return dispatcher.dagIds;
    },
    get definitions() {
      return catalog.definitions;
    },
    get faults() {
      return catalog.faults;
    },
    build,
    done,
    reload({ signal } = {}) {
      const loaded = reloads.then(() => reload(signal));
      reloads = loaded.catch(() => {});
      return loaded;
    },
    stop({ graceMs = DEFAULT_GRACE_MS } = {}) {
      setTimeout(endGrace, graceMs).unref();
      requestStop();
      return done;
    },
  };
}
