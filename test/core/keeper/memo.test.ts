import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { apply, decide } from '../../../src/core/keeper/keeper.js';
import { memoOf, packLedger, unpackLedger } from '../../../src/core/keeper/memo.js';
import { at, daily, DAY, days, hold, HOUR, marking, World } from './world.js';

test('every kind of entry comes back from being packed', () => {
  const { ledger } = new World('2024-01-01', daily);
  const run = { kind: 'manual', outcome: 'success', marked: marking('success').decision };
  ledger.intervals = [
    { from: -DAY, to: 0, rule: 0, run },
    { from: DAY, to: 3 * DAY, rule: 1, run: { kind: 'backfill', demand: { backfills: ['b'] } } },
    { from: 3 * DAY, to: 3 * DAY + 1 },
  ];
  ledger.instants = [
    { from: 0, to: 1, interval: { start: 0, end: 0 }, run },
    { from: DAY, to: DAY + 1, interval: { start: HOUR, end: 2 * DAY }, run },
  ];
  expect(unpackLedger(JSON.parse(JSON.stringify(packLedger(ledger))))).toEqual(ledger);
});

test('looking at an open run, or at a paused Schedule, publishes nothing', () => {
  const world = new World('2024-01-02T01:00', { ...daily, catchup: true }, hold);
  const published = new Set();
  const before = world.ledger.active[0].checkAt;
  world.afterTurn = () => published.add(JSON.stringify(memoOf(world.ledger)));
  world.until('2024-01-02T02:00');
  expect([published.size, world.ledger.active[0].checkAt > before]).toEqual([1, true]);

  world.setPaused(true);
  world.report('2024-01-01', { outcome: 'success' });
  published.clear();
  world.until('2024-01-03T02:00');
  expect([published.size, world.ledger.schedule.checkedAt > at('2024-01-03T01:00')]).toEqual([1, true]);
});

test('three years of hours that fail at random take under 16 KB, and their failures can be backfilled', () => {
  const { ledger, now } = new World('2027-01-01', { schedule: '@hourly', start: '2024-01-01', end: '2026-12-31' });
  const outcomes = fc.sample(fc.constantFrom('success', 'failed'), {
    seed: 1,
    numRuns: (now - at('2024-01-01')) / HOUR,
  });
  outcomes.forEach((outcome, hour) => {
    const [from, last] = [at('2024-01-01') + hour * HOUR, ledger.intervals.at(-1)];
    if (last?.run.outcome === outcome) last.to += HOUR;
    else ledger.intervals.push({ from, to: from + HOUR, rule: 0, run: { kind: 'scheduled', rerun: 0, outcome } });
  });
  expect(gzipSync(JSON.stringify(memoOf(ledger)), { level: 3 }).length).toBeLessThan(16 * 1024);

  const dates = days('2024-01-01', '2026-12-31');
  apply(ledger, { type: 'backfill', backfillId: 'b', dates, reprocess: 'failed', reverse: true }, now);
  decide(ledger, now);
  expect(ledger.backfills[0].total).toBe(outcomes.filter((outcome) => outcome === 'failed').length);
  expect(ledger.active).toHaveLength(16);
});
