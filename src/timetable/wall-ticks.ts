import { matchesDay, type Cron } from './cron.js';
import { DAY, HOUR, MINUTE } from './units.js';

/** The times of day at which a cron ticks, in milliseconds from midnight, rising. */
export const timesOfDay = ({ hours, minutes }: Cron): number[] =>
  hours.flatMap((hour) => minutes.map((minute) => hour * HOUR + minute * MINUTE));

/** A cron's ticks on a wall clock that never changes. */
export class WallTicks {
  private readonly times: number[];
  private readonly except: Set<number>;
  /** The latest search for a day that ticks, which under a rare cron is long and often repeated. */
  private searched = { from: Infinity, found: -Infinity };

  constructor(
    private readonly cron: Cron,
    except: string[] = [],
  ) {
    this.times = timesOfDay(cron);
    this.except = new Set(except.map((day) => Date.parse(day) / DAY));
  }

  /** The first tick at or after `wall`. */
  from(wall: number): number {
    const today = Math.floor(wall / DAY);
    const index = this.earlier(wall - today * DAY);
    const day = this.dayFrom(index === this.times.length ? today + 1 : today);
    return day * DAY + this.times[day === today ? index : 0]!;
  }

  /** The last tick earlier than `wall`. */
  before(wall: number): number {
    let day = Math.floor(wall / DAY);
    let index = this.earlier(wall - day * DAY);
    while (index === 0 || !this.ticksOn(day)) [day, index] = [day - 1, this.times.length];
    return day * DAY + this.times[index - 1]!;
  }

  count(from: number, to: number): number {
    let count = 0;
    for (let day = Math.floor(from / DAY); day * DAY < to; day++) {
      if (this.ticksOn(day)) count += this.earlier(to - day * DAY) - this.earlier(from - day * DAY);
    }
    return count;
  }

  private dayFrom(from: number): number {
    if (from < this.searched.from || from > this.searched.found) {
      let found = from;
      while (!this.ticksOn(found)) found = found + 1 === this.searched.from ? this.searched.found : found + 1;
      this.searched = { from, found };
    }
    return this.searched.found;
  }

  private ticksOn(day: number): boolean {
    return matchesDay(this.cron, day) && !this.except.has(day);
  }

  /** How many of a day's ticks come before this time of day. */
  private earlier(time: number): number {
    let [low, high] = [0, this.times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.times[middle]! < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
