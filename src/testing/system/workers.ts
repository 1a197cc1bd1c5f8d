import type { Clock } from './clock.js';
import type { Conditions, Delay } from './conditions.js';

/** A worker that is `draining` hands its jobs back. */
export type WorkerEnd = 'lost' | 'draining';

/** A project's workers, as one. */
export class Workers {
  /** The jobs whose user code is running, or whose result they keep. */
  readonly running = new Set<{ interrupt(how: WorkerEnd): void; cutOff(): void; reconnect(lag: number): void }>();
  private cutOffUntil = -Infinity;
  private downUntil = -Infinity;

  constructor(
    private readonly clock: Clock,
    private readonly conditions: Conditions,
  ) {}

  get areUp(): boolean {
    return this.clock.now >= this.downUntil;
  }

  get areCutOff(): boolean {
    return this.clock.now < this.cutOffUntil;
  }

  /** Puts something on a task queue, where it waits for a worker. */
  offer(kind: Delay, take: () => void): void {
    const wait = Math.max(0, this.downUntil - this.clock.now) + this.conditions.delay(kind);
    this.clock.after(wait, () => (this.areUp ? take() : this.offer(kind, take)));
  }

  cutOff(lasts: number, lag: number): void {
    this.cutOffUntil = Math.max(this.cutOffUntil, this.clock.now + lasts);
    this.downUntil = Math.max(this.downUntil, this.cutOffUntil);
    for (const job of this.running) job.cutOff();
    this.clock.after(lasts, () => this.areCutOff || this.running.forEach((job) => job.reconnect(lag)));
  }

  stop(downFor: number, how: WorkerEnd): void {
    this.downUntil = Math.max(this.downUntil, this.clock.now + downFor);
    for (const job of [...this.running]) job.interrupt(how);
  }
}
