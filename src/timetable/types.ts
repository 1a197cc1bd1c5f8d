/** Half-open, in epoch milliseconds. Under `at`, and in a run without a time schedule, it may be empty. */
export interface Interval {
  start: number;
  end: number;
}

export interface IsoInterval {
  start: string;
  end: string;
}

export interface Zoned {
  timezone: string;
  /** The zone's offsets from UTC as they were deployed, in a compact form. They outrank the reader's own zone data. */
  offsets?: string;
}

/** What places the ticks. It is stored in Plans and ledgers. */
export type TickRule =
  /** `cron` is five fields, with presets expanded. `except` holds days (`2024-12-25`) in `timezone`. */
  | ({ kind: 'cron' | 'at'; cron: string; except?: string[] } & Zoned)
  /** Ticks at `origin` and every `every` milliseconds either side of it. */
  | { kind: 'every'; every: number; origin: number };

/** The ticks of a rule, unbounded by any `start` or `end`. Times are whole epoch milliseconds. */
export interface Ticks {
  /** The first tick later than `time`. */
  after(time: number): number;
  /** The last tick earlier than `time`. */
  before(time: number): number;
  /** How many ticks lie in `[from, to)`. It costs time by the day at worst, never by the tick. */
  count(from: number, to: number): number;
}

/** The part of a DAG's Plan that decides its logical dates. `start` and `end` are inclusive. */
export interface Timing extends Zoned {
  id: string;
  schedule?: TickRule;
  start?: number;
  end?: number;
  /** Those bounds that were written with no offset, as wall times. */
  local?: { start?: number; end?: number };
}

/** At most `count` in any span of `per` milliseconds. */
export interface Rate {
  count: number;
  per: number;
}
