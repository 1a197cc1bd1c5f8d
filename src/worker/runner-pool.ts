import { availableParallelism } from 'node:os';
import { afterNextReads } from './child-process.js';
import type { Job, Placement } from './job.js';
import { dagIdOf, steadyNow, type Catalog, type ChildConfig } from '../task-runtime/child/messages.js';
import { Revisions } from './revisions.js';
import { Runner, type RunnerOwner } from './runner.js';

const CORES = availableParallelism();
const PROCESSES = {
  /** Kept ready, so that a few tasks at once never share one. */
  warm: 3,
  /** Kept ready while no job has come for a while. */
  quiet: 2,
  /** Grown to while tasks have to share. Those that yield gain nothing from more processes than cores. */
  busy: Math.min(Math.max(CORES, 3), 8),
  /** Reached only if code holds up all the others. Processes for `isolate` come on top. */
  most: Math.max(2 * CORES, 12),
  loading: CORES + 1,
};
/** A run that ends sooner, as under `tempodag run`, is not slowed by loading the others. */
const WARM_UP_AFTER_MS = 1000;
const RETIRE_IDLE_AFTER_MS = 60_000;
const IDLE_CHECK_EVERY_MS = 10_000;
const LONG_WAIT_MS = 250;
const SUPERVISE_EVERY_MS = 100;
/** A longer gap means that the worker itself was frozen, which is not the tasks' doing. */
const LONGEST_STEP_MS = 1000;

/**
 * The child processes that run one load of the DAG files. A job gets an idle process if there is one. If not, it does
 * not wait for a new one, but joins the least busy of those that are seen to yield.
 */
export class RunnerPool implements RunnerOwner {
  readonly catalog: Promise<Catalog>;

  private readonly runners = new Set<Runner>();
  private readonly queues: Record<Placement, Job[]> = { fresh: [], alone: [], shared: [] };
  /** The code that has held up a process. */
  private readonly blockers = new Set<string>();
  private readonly first: Runner;
  private revisions?: Revisions;
  private supervisor?: NodeJS.Timeout;
  private idleCheck?: NodeJS.Timeout;
  private lastJobAt = steadyNow();
  private mayGrow = false;
  private retired = false;

  constructor(
    private readonly config: ChildConfig,
    private readonly notify: (text: string) => void,
  ) {
    this.first = this.spawn();
    this.catalog = this.first.loaded;
  }

  /** Starts keeping spare processes. */
  warmUp(): void {
    if (this.retired) return;
    this.idleCheck = setTimeout(() => {
      this.mayGrow = true;
      this.dispatch();
      this.idleCheck = setInterval(() => this.retireIdle(), IDLE_CHECK_EVERY_MS).unref();
    }, WARM_UP_AFTER_MS).unref();
  }

  submit(job: Job): void {
    const dagId = dagIdOf(job.request);
    job.revision = this.revisions?.of(dagId);
    void job.ending.then((ending) => {
      if (ending.type === 'unknown' && ending.misfit?.cause === 'swapped') this.revisions?.noteSwapped([dagId]);
    });
    if (job.placement === 'shared' && this.blockers.has(job.code)) job.placement = 'alone';
    this.queues[job.placement].push(job);
    this.lastJobAt = steadyNow();
    this.supervisor ??= this.startSupervising();
    this.dispatch();
  }

  /** Declines the jobs that wait, and resolves once those that run have ended with their processes. */
  async retire(): Promise<void> {
    this.retired = true;
    clearTimeout(this.idleCheck);
    for (const job of this.takeWaiting()) job.end({ type: 'declined' });
    for (const runner of this.runners) runner.retire();
    await Promise.all([...this.runners].map(({ ended }) => ended));
  }

  onChange(): void {
    for (const runner of this.runners) if (runner.state === 'ended') this.runners.delete(runner);
    this.dispatch();
  }

  onBlocker(job: Job): void {
    this.blockers.add(job.code);
  }

  onStray(text: string, runner: Runner): void {
    // Every process prints the same while it loads.
    if (runner === this.first || runner.state !== 'loading') this.notify(text);
  }

  private get keptReady(): number {
    return PROCESSES[steadyNow() - this.lastJobAt > RETIRE_IDLE_AFTER_MS ? 'quiet' : 'warm'];
  }

  private spawn(): Runner {
    const runner = new Runner(this.config, this);
    this.runners.add(runner);
    runner.loaded.then(
      (catalog) => {
        // A worker that is watched is about to be reloaded, and needs no restart.
        (this.revisions ??= new Revisions(catalog, this.config.watched ? () => {} : this.notify)).compare(catalog);
        this.dispatch();
      },
      ({ message }: Error) => {
        if (runner === this.first || this.retired) return;
        // The files have changed since the first load. Only a waiting job makes us try again.
        this.mayGrow = false;
        this.notify(this.config.watched ? message : `${message} If the files have changed, restart this worker.`);
        for (const job of this.takeWaiting()) job.end({ type: 'unknown', message, misfit: { cause: 'swapped' } });
      },
    );
    return runner;
  }

  private takeWaiting(): Job[] {
    return Object.values(this.queues).flatMap((queue) => queue.splice(0));
  }

  private dispatch(): void {
    if (this.retired) return;
    const runners = [...this.runners];
    const assign = (queue: Job[], choose: () => Runner | undefined) => {
      for (let runner; queue[0]?.ended || (queue[0] && (runner = choose()));) {
        const job = queue.shift()!;
        if (!job.ended) runner!.start(job);
      }
    };
    const idle = () => runners.find((runner) => runner.idle);
    const leastBusy = () =>
      runners.filter((runner) => runner.shareable && runner.yielding).sort((a, b) => a.jobs.size - b.jobs.size)[0];

    const { fresh, alone, shared } = this.queues;
    assign(fresh, () => runners.findLast((runner) => runner.idle && !runner.used));
    assign(alone, idle);
    assign(shared, () => idle() ?? leastBusy());
    if (shared.length > 0) for (const runner of runners) if (runner.shareable && !runner.yielding) runner.ping();
    for (let count = this.shortfall(runners); count > 0; count--) this.spawn();
  }

  /** How many processes to start now. */
  private shortfall(runners: Runner[]): number {
    const { fresh, alone, shared } = this.queues;
    const loading = runners.filter(({ state }) => state === 'loading').length;
    const reusable = runners.filter((runner) => runner.reusable).length;
    const allStuck = !runners.some((runner) => runner.shareable && !runner.stuck);
    // Jobs that must be alone may not take the last processes from those that can share.
    const room = PROCESSES.most - reusable + loading;
    const needed =
      fresh.length + Math.max(0, Math.min(alone.length, room - 2), allStuck ? Math.min(shared.length, room) : 0);

    const crowded =
      runners.some(({ jobs }) => jobs.size > 1) || steadyNow() - (shared[0]?.queuedAt ?? Infinity) > LONG_WAIT_MS;
    const spare = this.mayGrow && reusable < (crowded ? PROCESSES.busy : this.keptReady) ? 1 : 0;
    return Math.min(Math.max(needed, spare), PROCESSES.loading) - loading;
  }

  private startSupervising(): NodeJS.Timeout {
    let last = steadyNow();
    const supervise = (readAt: number) => {
      const passed = Math.min(steadyNow() - last, LONGEST_STEP_MS);
      last = steadyNow();
      for (const runner of this.runners) runner.supervise(passed, readAt);
      this.dispatch();
      const waiting = Object.values(this.queues).some((queue) => queue.length > 0);
      if (waiting || [...this.runners].some(({ jobs }) => jobs.size > 0)) return;
      clearInterval(this.supervisor);
      this.supervisor = undefined;
    };
    // Timers fire before pipes are read, and an answer that is waiting in one must not count as silence.
    return setInterval(() => {
      const readAt = steadyNow();
      setImmediate(afterNextReads, () => supervise(readAt));
    }, SUPERVISE_EVERY_MS);
  }

  private retireIdle(): void {
    for (const runner of [...this.runners].filter(({ reusable }) => reusable).slice(this.keptReady)) {
      if (runner.idle && steadyNow() - runner.idleSince > RETIRE_IDLE_AFTER_MS) runner.retire();
    }
  }
}
