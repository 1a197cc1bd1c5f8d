import type { AttemptRequest, WorkRequest } from '../protocol/work.js';
import type { AttemptProgress } from './attempt-progress.js';
import { type Ending, Job, type JobListener, type Placement } from './job.js';
import type { StartPermit } from './start-permit.js';
import { type Catalog, type ChildConfig, dagIdOf } from '../task-runtime/child/messages.js';
import { RunnerPool } from './runner-pool.js';
import type { WorkEnding } from '../../activities/assignment.js';

/** What every job of one request shares. `signal` stops them. */
export interface WorkScope {
  signal: AbortSignal;
  permit: StartPermit;
  /** A child starts before the worker has connected, so each job names the namespace whose store it uses. */
  namespaceId: string;
}

/** Sees requests through child processes, starting again what another task's fault interrupted. */
export class Dispatcher {
  /** By the DAG's id. */
  private readonly serving = new Map<string, { pool: RunnerPool; version: string }>();
  private latest?: RunnerPool;
  private readonly pools = new Set<RunnerPool>();
  private closed = false;

  constructor(
    private readonly config: Omit<ChildConfig, 'startedAt'>,
    private readonly notify: (text: string) => void,
  ) {}

  get dagIds(): string[] {
    return [...this.serving.keys()];
  }

  versionOf(dagId: string): string | undefined {
    return this.serving.get(dagId)?.version;
  }

  /** Loads the DAG files in a new process. New work goes there, while the old processes finish theirs. */
  async load(signal?: AbortSignal): Promise<Catalog> {
    signal?.throwIfAborted();
    const pool = new RunnerPool({ ...this.config, startedAt: Date.now() }, this.notify);
    this.pools.add(pool);
    const abandon = () => void pool.retire();
    signal?.addEventListener('abort', abandon);
    try {
      const catalog = await pool.catalog;
      signal?.throwIfAborted();
      if (this.closed) return catalog;
      // While a file is broken nothing is retired, so a DAG that did not load goes on with its last good code.
      if (!this.config.watched || catalog.faults.length === 0) this.serving.clear();
      catalog.dagIds.forEach((dagId, at) => this.serving.set(dagId, { pool, version: catalog.versions[at]! }));
      this.latest = pool;
      return catalog;
    } finally {
      signal?.removeEventListener('abort', abandon);
      const wanted = new Set([...this.serving.values()].map((served) => served.pool));
      for (const other of this.pools) if (!wanted.has(other)) void other.retire().then(() => this.pools.delete(other));
    }
  }

  warmUp(): void {
    this.latest?.warmUp();
  }

  /** Call it once no request is left. */
  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.pools].map((pool) => pool.retire()));
  }

  async attempt({ isolate }: AttemptRequest, progress: AttemptProgress, scope: WorkScope): Promise<WorkEnding> {
    const { signal } = scope;
    let placement: Placement = isolate ? 'fresh' : 'shared';
    let interruptions = 0;
    while (!progress.complete) {
      if (signal.aborted) return { type: 'stopped' };
      const { request, listener } = progress.remainder();
      progress.version = this.versionOf(request.run.dagId);
      const ending = await this.place(request, placement, listener, scope);
      if (progress.complete || signal.aborted) continue;
      if (ending.type === 'faulted') {
        const { position, startedAt, error } = ending;
        listener.onOutcome(position, { startedAt, endedAt: Date.now(), state: 'failed', error, retryable: true });
      } else if (ending.type === 'interrupted') {
        progress.note('The process that this attempt shared with other tasks ended. It starts again, uncounted.');
        if (ending.suspect || ++interruptions > 1) placement = 'fresh';
      } else if (ending.type !== 'declined') {
        return ending;
      }
    }
    return { type: 'done' };
  }

  /** For keys, params and callbacks, which have no log. */
  async call(request: WorkRequest, scope: WorkScope): Promise<WorkEnding> {
    const listener: JobListener = { onLog: (_, text) => this.notify(text) };
    for (let placement: Placement = 'shared'; ;) {
      const ending = await this.place(request, placement, listener, scope);
      if (scope.signal.aborted) return { type: 'stopped' };
      if (ending.type === 'interrupted') placement = 'fresh';
      else if (ending.type === 'faulted') return { type: 'threw', error: ending.error };
      else if (ending.type !== 'declined') return ending;
    }
  }

  private async place(request: WorkRequest, placement: Placement, listener: JobListener, scope: WorkScope) {
    const { signal, permit, namespaceId } = scope;
    const dagId = dagIdOf(request);
    const pool = this.serving.get(dagId)?.pool;
    if (this.closed || !pool) {
      return { type: 'unknown', message: `This worker has not loaded DAG "${dagId}".` } satisfies Ending;
    }
    if (signal.aborted) return { type: 'declined' } satisfies Ending;
    const job = new Job(request, placement, listener, permit, namespaceId);
    const cancel = () => job.cancel();
    signal.addEventListener('abort', cancel);
    pool.submit(job);
    const ending = await job.ending;
    signal.removeEventListener('abort', cancel);
    return ending;
  }
}
