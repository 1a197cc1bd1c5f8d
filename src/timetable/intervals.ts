import { formatDuration } from './duration.js';
import { ticksOf } from './ticks.js';
import type { Interval, IsoInterval, TickRule } from './types.js';

/** A schedule with its inclusive bounds on logical dates. */
export interface Bounded {
  schedule: TickRule;
  start: number;
  end?: number;
}

/** The interval whose logical date is `tick`. Under `at` it is empty. */
export function intervalAt(rule: TickRule, tick: number): Interval {
  return { start: tick, end: rule.kind === 'at' ? tick : ticksOf(rule).after(tick) };
}

/** The latest interval that ends at or before `now`, whatever the DAG's bounds. */
export function latestFinished(rule: TickRule, now: number): Interval {
  const ticks = ticksOf(rule);
  const end = ticks.before(now + 1);
  return { start: rule.kind === 'at' ? end : ticks.before(end), end };
}

/** The intervals within the bounds that begin at or after `from`, oldest first. Without an `end` it never stops. */
export function* intervalsFrom({ schedule, start, end = Infinity }: Bounded, from: number): Iterable<Interval> {
  const ticks = ticksOf(schedule);
  for (let tick = ticks.after(Math.max(from, start) - 1); tick <= end;) {
    const next = ticks.after(tick);
    yield { start: tick, end: schedule.kind === 'at' ? tick : next };
    tick = next;
  }
}

/** The rule in a few words, without its zone: `0 2 * * *`, `at 0 9 * * 1-5`, `every 1h30m`. */
export function describeRule(rule: TickRule): string {
  if (rule.kind === 'every') return `every ${formatDuration(rule.every)}`;
  const days = rule.except ?? [];
  const except = days.length === 0 ? '' : ` except ${days.length > 2 ? `${days.length} days` : days.join(' and ')}`;
  return `${rule.kind === 'at' ? 'at ' : ''}${rule.cron}${except}`;
}

export function toIso({ start, end }: Interval): IsoInterval {
  return { start: new Date(start).toISOString(), end: new Date(end).toISOString() };
}
