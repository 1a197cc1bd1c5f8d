import type { Clock } from './clock.js';
import type { Conditions, Delay } from './conditions.js';

/** A worker that is `draining` hands its jobs back. */
export type WorkerEnd = 'lost' | 'draining';

/** A project's workers, as one. */
export class Workers {
  /** The jobs whose user code is running. */
  readonly running = new Set<{ interrupt(how: WorkerEnd): void }>();
  private downUntil = -Infinity;

  constructor(
    private readonly clock: Clock,
    private readonly conditions: Conditions,
  ) {}

  get areUp(): boolean {
    return this.clock.now >= this.downUntil;
  }

  /** Puts something on a task queue, where it waits for a worker. */
  offer(kind: Delay, take: () => void): void {
    const wait = Math.max(0, this.downUntil - this.clock.now) + this.conditions.delay(kind);
    this.clock.after(wait, () => (this.areUp ? take() : this.offer(kind, take)));
  }

  stop(downFor: number, how: WorkerEnd): void {
    this.downUntil = Math.max(this.downUntil, this.clock.now + downFor);
    for (const job of [...this.running]) job.interrupt(how);
  }
}
