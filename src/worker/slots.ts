/** Caps the tasks that run at once across all of a worker's queues. Temporal's own cap is for each queue. */
export class Slots {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  /** Runs `work` in a slot, first come first served. If `signal` aborts during the wait, it never runs. */
  async use(signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    if (this.free > 0) this.free--;
    else if (!(await this.wait(signal))) return;
    try {
      await work();
    } finally {
      const [next] = this.waiting;
      if (next) next();
      else this.free++;
    }
  }

  private wait(signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      if (signal.aborted) return resolve(false);
      const settle = (granted: boolean) => {
        this.waiting.delete(grant);
        resolve(granted);
      };
      const grant = () => settle(true);
      this.waiting.add(grant);
      signal.addEventListener('abort', () => settle(false));
    });
  }
}
