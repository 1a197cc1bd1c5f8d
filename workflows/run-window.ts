import { workflowInfo } from '@temporalio/workflow';
import type { Work } from '../src/engine/index.js';

/** Temporal is fastest with a few dozen activities in flight, and hangs a workflow that has 2,000. */
const IN_FLIGHT = { first: 64, perQueue: 1024, total: 1800 };
const REVIEW_MS = 1000;
/** One workflow task may send 4 MB. The codec moves a larger payload than this to the store. */
const BYTES = { perTask: 1024 * 1024, perPayload: 400 * 1024 };

/** Limits how much work is in flight. It starts narrow, and widens while the work is slow. */
export class Window {
  private readonly queues = new Map<string, number>();
  private size = IN_FLIGHT.first;
  private review?: { at: number; settled: number };
  private spent = { task: 0, bytes: 0 };
  inFlight = 0;

  /** The history's length is the same throughout a workflow task, and different in the next. */
  private get bytes(): number {
    return this.spent.task === workflowInfo().historyLength ? this.spent.bytes : 0;
  }

  get isSpent(): boolean {
    return this.bytes >= BYTES.perTask;
  }

  get isFull(): boolean {
    return this.isSpent || this.inFlight >= IN_FLIGHT.total;
  }

  /** When it may let through what it has held back, even if nothing settles. */
  get reopensAt(): number | undefined {
    return this.isSpent ? Date.now() + 1 : this.review?.at;
  }

  accepts(queue: string): boolean {
    if ((this.queues.get(queue) ?? 0) < this.size) return true;
    if (this.size < IN_FLIGHT.perQueue) this.review ??= { at: Date.now() + REVIEW_MS, settled: 0 };
    return false;
  }

  widenIfSlow(): void {
    if (!this.review || Date.now() < this.review.at) return;
    if (this.review.settled < this.size / 2) this.size *= 2;
    this.review = undefined;
  }

  enter({ queue, request }: Work): void {
    // The length counts UTF-16 units, each of which may take three bytes. The budget leaves room for that.
    const bytes = this.bytes + Math.min(JSON.stringify(request).length, BYTES.perPayload);
    this.spent = { task: workflowInfo().historyLength, bytes };
    this.queues.set(queue, (this.queues.get(queue) ?? 0) + 1);
    this.inFlight++;
  }

  leave({ queue }: Work): void {
    this.queues.set(queue, this.queues.get(queue)! - 1);
    this.inFlight--;
    if (this.review) this.review.settled++;
  }
}
