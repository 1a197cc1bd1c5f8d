import { Heap } from '../../core/run/index.js';

/** Virtual time, in epoch milliseconds. Actions that are due together happen in the order in which they were set. */
export class Clock {
  private readonly actions = new Heap<{ at: number; act: () => void }>((a, b) => a.at - b.at);

  constructor(public now: number) {}

  after(delay: number, act: () => void): void {
    this.actions.push({ at: this.now + Math.max(0, delay), act });
  }

  /** Jumps to the next action and performs it. False if there is none. */
  step(): boolean {
    const next = this.actions.pop();
    if (!next) return false;
    this.now = next.at;
    next.act();
    return true;
  }
}
