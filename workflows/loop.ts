import { condition, sleep } from '@temporalio/workflow';

/** Lets one loop issue all of a workflow's commands, and wakes it whenever something has happened. */
export class Loop {
  /** Calls that must finish before the workflow closes or continues as new. */
  pendingCalls = 0;
  private nudged = false;
  private readonly timers = new Set<number>();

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

  /** Wakes the loop by then. Timers are never cancelled: that costs as much history as letting one fire. */
  wakeBy(at: number | undefined): void {
    if (at === undefined || at === Infinity || [...this.timers].some((set) => set <= at)) return;
    this.timers.add(at);
    void sleep(at - Date.now()).then(() => {
      this.timers.delete(at);
      this.nudge();
    });
  }

  /** Resolves once per activation, after all that it brought has been taken in. */
  async next(): Promise<void> {
    await condition(() => this.nudged);
    this.nudged = false;
  }
}
