import type { Cron } from './cron.js';
import type { Ticks } from './types.js';
import { ascending, cached, DAY } from './units.js';
import { WallTicks } from './wall-ticks.js';
import { CHUNK, type Zone } from './zone.js';

/** A stretch of time in which an instant is a tick if the wall clock ticks at that instant plus one of `offsets`. */
interface Piece {
  from: number;
  to: number;
  offsets: number[];
}

/**
 * A cron's ticks in a zone. One that covers all 24 hours follows the clocks as they are. For any other, a skipped time
 * ticks later by the length of the gap, and a repeated time ticks only the second time.
 */
export class CronTicks implements Ticks {
  private readonly wall: WallTicks;
  private readonly allDay: boolean;
  private readonly pieces = new Map<number, Piece[]>();

  constructor(
    cron: Cron,
    private readonly zone: Zone,
    except?: string[],
  ) {
    this.wall = new WallTicks(cron, except);
    this.allDay = cron.hours.length === 24;
  }

  after(time: number): number {
    for (let from = Math.floor(time) + 1; ;) {
      const piece = this.pieceAt(from);
      const tick = this.firstIn(piece, from);
      if (tick < piece.to) return tick;
      // No offset reaches a day, so the time up to a day before the next wall tick can be passed over.
      from = Math.max(piece.to, this.wall.from(piece.to - DAY) - DAY);
    }
  }

  before(time: number): number {
    for (let to = Math.ceil(time); ;) {
      const piece = this.pieceAt(to - 1);
      const tick = Math.max(...piece.offsets.map((offset) => this.wall.before(to + offset) - offset));
      if (tick >= piece.from) return tick;
      to = Math.min(piece.from, this.wall.before(piece.from + DAY) + DAY);
    }
  }

  count(from: number, to: number): number {
    if (to === Infinity) return Infinity;
    let count = 0;
    while (from < to) {
      const piece = this.pieceAt(from);
      const end = Math.min(to, piece.to);
      const [offset] = piece.offsets;
      if (piece.offsets.length === 1) count += this.wall.count(from + offset!, end + offset!);
      // Ticks moved out of a gap may land on others, and then count once.
      else for (let tick = this.firstIn(piece, from); tick < end; tick = this.firstIn(piece, tick + 1)) count++;
      from = end;
    }
    return count;
  }

  private firstIn(piece: Piece, from: number): number {
    return Math.min(...piece.offsets.map((offset) => this.wall.from(from + offset) - offset));
  }

  private pieceAt(time: number): Piece {
    if (!Number.isFinite(time)) throw new RangeError(`${time} is not a time.`);
    const index = Math.floor(time / CHUNK);
    return cached(this.pieces, index, () => this.cut(index * CHUNK, (index + 1) * CHUNK)).find(({ to }) => time < to)!;
  }

  private cut(start: number, end: number): Piece[] {
    const shifts = this.zone.shifts(start - DAY, end + DAY);
    const edges = ascending([
      start,
      end,
      ...shifts.flatMap(({ at, before, after }) => [at, at + after - before]),
    ]).filter((edge) => edge >= start && edge <= end);
    return edges.slice(0, -1).map((from, index) => {
      let offsets = [this.zone.offsetAt(from)];
      for (const { at, before, after } of this.allDay ? [] : shifts) {
        if (from >= at && from < at + after - before) offsets = [after, before];
        if (from < at && from >= at + after - before) offsets = [];
      }
      return { from, to: edges[index + 1]!, offsets };
    });
  }
}
