// Ranges of ticks, which is how Temporal's CLI names intervals, and the backfills made of them.
import { ticksOf } from '../../timetable/ticks.js';
import type { TickRule } from '../../timetable/types.js';
import { addBackfill, extendBackfill } from './backfill.js';
import type { Backfill, Entry, Ledger, TickRange } from './state.js';
import { finished, finishedBefore } from './timeline.js';
import type { Reprocess } from '../../protocol/requests.js';

/** Ticks that come closer together than this belong to one backfill. */
export const SAME_BACKFILL_MS = 5_000;

export const includes = ({ first, last }: TickRange, time: number): boolean => time >= first && time <= last;

export const rangeOf = (time: number): TickRange => ({ first: time, last: time });

/** In order, with neighbours joined, so that years of ticks are one range. */
export function joinRanges(rule: TickRule, ranges: TickRange[]): TickRange[] {
  const joined: TickRange[] = [];
  for (const { first, last } of ranges.toSorted((a, b) => a.first - b.first)) {
    const previous = joined.at(-1);
    if (previous && first <= ticksOf(rule).after(previous.last)) previous.last = Math.max(previous.last, last);
    else joined.push({ first, last });
  }
  return joined;
}

export function timesIn(rule: TickRule, ranges: TickRange[]): number[] {
  const times: number[] = [];
  for (const { first, last } of ranges) {
    for (let time = first; time <= last; time = ticksOf(rule).after(time)) times.push(time);
  }
  return times;
}

/** A tick names the intervals that end after the tick before it, and by this one. */
export function namedBy(ledger: Ledger, { first, last }: TickRange, now: number): Entry[] {
  const { schedule, start = 0 } = ledger.dag;
  const [from, until] = [Math.max(first, start), Math.min(last, now)];
  if (!schedule || from > until) return [];
  const ticks = ticksOf(schedule);
  const [before, latest] = [ticks.before(from), ticks.before(until + 1)];
  if (latest < from) return [];
  return finished(ledger, now, { from: finishedBefore(ledger, before), to: finishedBefore(ledger, latest) });
}

export function addTemporalBackfill(ledger: Ledger, reprocess: Reprocess, now: number): Backfill {
  const idAt = (time: number) => `temporal-${time.toString(36)}`;
  let time = now;
  while (ledger.backfills.some(({ id }) => id === idAt(time))) time++;
  return addBackfill(ledger, { id: idAt(time), reprocess, reverse: false }, now);
}

/** Runs ticks that Temporal sends one by one. Gives the backfill that they joined, if they name any interval. */
export function backfillTicks(
  ledger: Ledger,
  times: number[],
  reprocess: Reprocess,
  now: number,
): Backfill | undefined {
  const { schedule } = ledger.dag;
  const ranges = schedule ? joinRanges(schedule, times.map(rangeOf)) : [];
  const entries = ranges.flatMap((range) => namedBy(ledger, range, now));
  if (entries.length === 0) return undefined;
  const backfill = gathering(ledger, reprocess, now) ?? addTemporalBackfill(ledger, reprocess, now);
  backfill.lastTickAt = now;
  // The rest of a cancelled backfill is still coming from Temporal.
  if (!backfill.cancelled) extendBackfill(ledger, backfill, entries, now);
  return backfill;
}

/** The backfill that a tick would join now. */
export function gathering(ledger: Ledger, reprocess: Reprocess, now: number): Backfill | undefined {
  return ledger.backfills.findLast(
    (backfill) => backfill.reprocess === reprocess && now - (backfill.lastTickAt ?? -Infinity) < SAME_BACKFILL_MS,
  );
}
