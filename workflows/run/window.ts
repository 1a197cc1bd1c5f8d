import { workflowInfo } from '@temporalio/workflow';
import type { Settlement, Work } from '../../src/core/run/index.js';

/** Temporal is fastest with a few dozen activities in flight, and hangs a workflow that has 2,000. */
const IN_FLIGHT = { first: 64, perQueue: 1024, total: 1800 };
const REVIEW_MS = { least: 1000, most: 10_000 };
/** One workflow task may send 4 MB. The codec moves a larger payload than this to the store. */
const BYTES = { perTask: 1024 * 1024, perPayload: 400 * 1024 };
/** A workflow task that starts many more than this can time out on a busy server, again and again. */
const STARTS_PER_TASK = 128;
/** A large batch counts as several activities, since a worker holds all its items. */
const ITEMS_PER_ACTIVITY = 125;

const itemsOf = ({ request }: Work): number => (request.type === 'attempt' ? request.instances.length : 1);
const weightOf = (work: Work): number => Math.ceil(itemsOf(work) / ITEMS_PER_ACTIVITY);

/** Limits how much work is in flight. It starts narrow, and widens while the tasks themselves are slow. */
export class Window {
  private readonly queues = new Map<string, number>();
  private size = IN_FLIGHT.first;
  private review?: { at: number; settled: number };
  private readonly enteredAt = new Map<number, number>();
  /** How long the latest work spent in Temporal and in queues. More in flight would only add to that. */
  private overhead = 0;
  private lastSpent = { task: 0, bytes: 0, starts: 0 };
  inFlight = 0;

  /** The history's length is the same throughout a workflow task, and different in the next. */
  private get spent() {
    const task = workflowInfo().historyLength;
    if (this.lastSpent.task !== task) this.lastSpent = { task, bytes: 0, starts: 0 };
    return this.lastSpent;
  }

  get isSpent(): boolean {
    return this.spent.bytes >= BYTES.perTask || this.spent.starts >= STARTS_PER_TASK;
  }

  get isFull(): boolean {
    return this.isSpent || this.inFlight >= IN_FLIGHT.total;
  }

  /** When it may let through what it has held back, even if nothing settles. */
  get reopensAt(): number | undefined {
    return this.isSpent ? Date.now() + 1 : this.review?.at;
  }

  accepts(queue: string): boolean {
    return (this.queues.get(queue) ?? 0) < this.size;
  }

  /** To be called when work has been held back. `widenIfSlow` then sees how much of the window has settled. */
  planReview(): void {
    const at = Date.now() + Math.min(Math.max(REVIEW_MS.least, 2 * this.overhead), REVIEW_MS.most);
    if (this.size < IN_FLIGHT.perQueue) this.review ??= { at, settled: 0 };
  }

  widenIfSlow(): void {
    if (!this.review || Date.now() < this.review.at) return;
    if (this.review.settled < this.size / 2) this.size *= 2;
    this.review = undefined;
  }

  /** Counts a start. The length is in UTF-16 units, each of which may take three bytes. The budget leaves room for that. */
  spend(length: number): void {
    this.spent.bytes += Math.min(length, BYTES.perPayload);
    this.spent.starts++;
  }

  enter(work: Work): void {
    const { id, queue, request } = work;
    this.spend(JSON.stringify(request).length);
    this.enteredAt.set(id, Date.now());
    this.queues.set(queue, (this.queues.get(queue) ?? 0) + weightOf(work));
    this.inFlight++;
  }

  leave(work: Work, { result }: Settlement): void {
    const { id, queue } = work;
    const outcomes = result && 'outcomes' in result ? result.outcomes : [];
    if (outcomes.length > 0) {
      const ran = outcomes.at(-1)!.endedAt - outcomes[0]!.startedAt;
      this.overhead = Date.now() - this.enteredAt.get(id)! - ran;
    }
    this.enteredAt.delete(id);
    this.queues.set(queue, this.queues.get(queue)! - weightOf(work));
    this.inFlight--;
    // A large batch is slow only if its items are.
    if (this.review) this.review.settled += weightOf(work) > 1 ? itemsOf(work) : 1;
  }
}
