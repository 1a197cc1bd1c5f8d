import { CronTicks } from './cron-ticks.js';
import { parseCron } from './cron.js';
import type { TickRule, Ticks } from './types.js';
import { cached } from './units.js';
import { zoneOf } from './zone.js';

const RULES_KEPT = 5000;
const byRule = new WeakMap<TickRule, Ticks>();
const byText = new Map<string, Ticks>();

/** The ticks of a rule. Equal rules share one object, and so what it has learnt of the zone. */
export function ticksOf(rule: TickRule): Ticks {
  let ticks = byRule.get(rule);
  if (!ticks) {
    if (byText.size > RULES_KEPT) byText.clear();
    ticks =
      rule.kind === 'every'
        ? evenTicks(rule.every, rule.origin)
        : cached(byText, JSON.stringify(rule), () => new CronTicks(parseCron(rule.cron), zoneOf(rule), rule.except));
    byRule.set(rule, ticks);
  }
  return ticks;
}

export const isTick = (rule: TickRule, time: number): boolean => ticksOf(rule).after(time - 1) === time;

function evenTicks(every: number, origin: number): Ticks {
  const firstFrom = (time: number) => Math.ceil((time - origin) / every);
  return {
    after: (time) => origin + (Math.floor((time - origin) / every) + 1) * every,
    before: (time) => origin + (firstFrom(time) - 1) * every,
    count: (from, to) => Math.max(0, firstFrom(to) - firstFrom(from)),
  };
}
