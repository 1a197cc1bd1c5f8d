import { apply } from '../../../src/core/keeper/keeper.js';
import { classifyFiring } from '../../../src/core/keeper/firing.js';
import { nthFiring } from '../../../src/timetable/firings.js';
import { at } from './world.js';

/**
 * Temporal's side of a World's Schedule. `workflow` has a history and takes ten ticks each time that it wakes, `hidden`
 * is the same but does not show its history, and `chasm` has none, takes 450 and counts a request as a change.
 */
export class Scheduler {
  patches = [];
  actions = [];
  skipped = 0;
  changedAt = 0;
  reads = 0;
  /** The ticks' workflows that no worker has run yet. */
  open = [];
  ongoing = [];

  constructor(
    readonly world,
    readonly kind = 'workflow',
  ) {}

  /** Sends a request, which no worker sees before `work`. */
  backfill(first, last, overlap = 'SKIP') {
    const patch = { type: 'backfill', first: at(first), last: at(last), overlap };
    this.receive(patch);
    this.ongoing.push({ ...patch, after: patch.first - 1 });
    this.wake();
    return this;
  }

  trigger() {
    this.receive({ type: 'trigger' });
    this.start(this.world.now, 'SKIP');
    return this;
  }

  live(time) {
    this.start(at(time), 'ALLOW_ALL');
    return this;
  }

  receive(patch) {
    this.world.now += 7;
    this.patches.push({ ...patch, at: this.world.now });
    if (this.kind === 'chasm') this.changedAt = this.world.now;
  }

  wake() {
    for (let left = this.kind === 'chasm' ? 450 : 10; left > 0 && this.ongoing.length > 0;) {
      const [range] = this.ongoing;
      const { schedule } = this.world.ledger.dag;
      range.after = schedule ? nthFiring(schedule, range.after, 1, range.last + 1) : Infinity;
      if (range.after > range.last) {
        this.ongoing.shift();
      } else {
        this.start(range.after, range.overlap);
        left--;
      }
    }
  }

  start(time, overlap) {
    const second = time - (time % 1000);
    const blocks = this.kind === 'chasm' || overlap !== 'ALLOW_ALL';
    if (!overlap.endsWith('_ALL') && this.open.some((tick) => tick.blocks)) this.skipped++;
    // A tick's workflow has its second in its id.
    else if (!this.open.some((tick) => tick.second === second)) {
      this.actions.push({ time, startedAt: ++this.world.now });
      this.open.push({ second, time: this.kind === 'chasm' ? time : second, blocks, startedAt: this.world.now });
    }
  }

  /** A worker runs the open ticks, and goes on until Temporal has sent all that it will. */
  work(batches = Infinity) {
    const { world } = this;
    for (let left = batches; left > 0; left--) {
      for (const { time, startedAt } of this.open.splice(0)) {
        const cause = classifyFiring(world.ledger.dag.schedule, time, startedAt);
        if (cause !== 'extra' && cause !== 'future') apply(world.ledger, { type: 'tick', cause, time }, world.now);
      }
      world.settle();
      world.until(world.now + 1_000);
      if (this.ongoing.length === 0) break;
      this.wake();
    }
    if (batches === Infinity) world.until(world.now + 10_000);
    return this;
  }

  read(after) {
    this.reads++;
    const { skipped, changedAt, patches } = this;
    const reading = {
      recent: this.actions.slice(-10),
      skipped,
      changedAt,
      open: this.open.some(({ blocks }) => blocks),
    };
    if (this.kind !== 'workflow') return reading;
    const unread = patches.slice(after.event ?? 0).filter((patch) => patch.at >= after.time);
    const taken = unread.slice(0, 3);
    const last = taken.at(-1);
    const position = last ? { time: last.at, execution: 'e', event: patches.indexOf(last) + 1 } : after;
    return { ...reading, history: { patches: taken, position, more: unread.length > taken.length } };
  }
}
