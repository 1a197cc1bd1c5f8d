import { CancellationScope, condition, sleep } from '@temporalio/workflow';

/** Lets one loop issue all of a workflow's commands, and wakes it whenever something has happened. */
export class Loop {
  /** Calls that must finish before the workflow closes or continues as new. */
  pendingCalls = 0;
  private nudged = false;
  private readonly timers = new Map<number, CancellationScope>();

  readonly nudge = (): void => {
    this.nudged = true;
  };

  /** The call must handle its own failure. */
  track(call: Promise<unknown>): void {
    this.pendingCalls++;
    void call.finally(() => {
      this.pendingCalls--;
      this.nudge();
    });
  }

  /** Wakes the loop by then. A timer that is no longer needed stays, unless `wakeOnlyAt` cancels it. */
  wakeBy(at: number | undefined): void {
    if (at === undefined || at === Infinity || [...this.timers.keys()].some((set) => set <= at)) return;
    const scope = new CancellationScope();
    this.timers.set(at, scope);
    void scope
      .run(() => sleep(at - Date.now()))
      .then(
        () => {
          this.timers.delete(at);
          this.nudge();
        },
        (error: unknown) => {
          // The workflow itself was cancelled.
          if (this.timers.get(at) === scope) throw error;
        },
      );
  }

  /** For a workflow that is falling idle, where each earlier timer would cost a workflow task of its own. */
  wakeOnlyAt(at: number): void {
    for (const [set, scope] of this.timers) {
      if (set >= at) continue;
      this.timers.delete(set);
      scope.cancel();
    }
    this.wakeBy(at);
  }

  /** Resolves once per activation, after all that it brought has been taken in. */
  async next(): Promise<void> {
    await condition(() => this.nudged);
    this.nudged = false;
  }
}
