import { describe, expect, test } from 'vitest';
import { shortfall } from '../../../src/core/keeper/coverage.js';
import { describeMissing } from '../../../src/core/keeper/explain.js';
import { at, DAY, days, hold, HOUR, WHOLE, World } from './world.js';

const daily = { schedule: '@daily', start: '2024-01-01', end: '2024-01-31' };
const NOW = '2024-03-01';
const past = { dependsOnPast: true };
const date = (day) => `2024-01-0${day}`;

describe('waiting on another run', () => {
  const released = (world) => world.releases.map(({ token }) => token);
  const awaitPast = (world, day) => {
    const awaits = { kind: 'past', logicalDate: at(date(day)), task: 't' };
    world.watch({ runId: `d/${date(day)}T00:00:00.000Z`, token: date(day), awaits });
    world.report(date(day), { stalled: true });
  };
  const awaitCover = (world, start, end, task) => {
    const awaits = { kind: 'cover', interval: { start, end }, task };
    world.watch({ runId: 'other/run', token: 'cover', awaits });
  };

  test('a run that waits on its past lends its place only to an earlier date, and gets it back after', () => {
    const world = new World(NOW, { ...daily, ...past, catchup: true, maxActiveRuns: 1 }, hold);
    world.report(date(1), { outcome: 'failed', tasks: { t: 'failed' } });
    awaitPast(world, 2);
    expect(world.active).toEqual([date(2)]);
    world.tell({ type: 'rerun', dates: [days(date(1))], selection: WHOLE });
    expect(world.active).toEqual([date(2), date(1)]);
    world.report(date(1), { tasks: { t: 'success' } });
    expect(released(world)).toEqual([]);
    world.report(date(1), { outcome: 'success', tasks: { t: 'success' } });
    expect([released(world), world.active]).toEqual([[date(2)], [date(2)]]);
  });

  test.each(['skipped', 'skipped in a run that is going', 'never run'])('it looks past a day that was %s', (second) => {
    const world = new World(NOW, { ...daily, ...past }, hold);
    for (const day of second === 'never run' ? [1, 3] : [1, 2, 3]) world.trigger(date(day));
    world.report(date(1), { outcome: 'failed', tasks: { t: 'failed' } });
    if (second !== 'never run') {
      world.report(date(2), { outcome: second === 'skipped' ? 'success' : undefined, tasks: { t: 'skipped' } });
    }
    awaitPast(world, 3);
    expect(released(world)).toEqual([]);
    const short = shortfall(world.ledger, world.ledger.watches[0].awaits);
    expect(describeMissing(world.ledger, short)).toBe(`${date(1)} (UTC)`);
    world.trigger(date(1));
    world.report(date(1), { outcome: 'success', tasks: { t: 'success' } });
    expect(released(world)).toEqual([date(3)]);
  });

  test.each([
    { found: 'failed', goes: false },
    { found: 'success', goes: true },
    { found: 'absent', goes: true },
  ])('it looks up days from before it was tracked, back to one where it was $found', ({ found, goes }) => {
    const world = new World(NOW, daily, hold);
    for (const day of [1, 2, 3, 4]) world.trigger(date(day));
    for (const day of [1, 2, 3]) world.report(date(day), { outcome: day === 1 ? 'failed' : 'success' });
    awaitPast(world, 4);
    expect(world.commands('look_up')[0].dates).toEqual([at(date(3)), at(date(2))]);
    const outcomes = [
      { date: at(date(3)), outcome: 'skipped' },
      { date: at(date(2)), outcome: found },
    ];
    world.tell({ type: 'looked_up', task: 't', found: outcomes });
    expect(released(world)).toEqual(goes ? [date(4)] : []);
  });

  test('there is no past to wait for where no earlier interval has a run', () => {
    const world = new World(NOW, { ...daily, ...past }, hold);
    world.trigger(date(5));
    awaitPast(world, 5);
    expect(released(world)).toEqual([date(5)]);
  });

  test.each([
    { day: '2024-03-10T05:00', hours: 23 },
    { day: '2024-03-12T04:00', hours: 24 },
    { day: '2024-11-03T04:00', hours: 25 },
  ])('a day of $hours hours needs every one of them', ({ day, hours }) => {
    const world = new World('2025-01-01', { schedule: '@hourly', start: '2024-01-01', end: '2024-12-01' });
    const [start, end] = [at(day), at(day) + hours * HOUR];
    awaitCover(world, start, end);
    world.backfill({ from: start, to: end - HOUR });
    world.backfill({ from: end, to: end + DAY });
    expect(released(world)).toEqual([]);
    world.backfill({ from: end - HOUR, to: end });
    expect(released(world)).toEqual(['cover']);
  });

  test('an hour needs the day that holds it, or just one task of that day', () => {
    const world = new World(NOW, daily, hold);
    world.trigger(date(2));
    awaitCover(world, at('2024-01-02T05:00'), at('2024-01-02T06:00'), 't');
    expect(world.commands('send_orders')).toMatchObject([{ orders: [{ type: 'track', tasks: ['t'] }] }]);
    world.report(date(2), { tasks: { t: 'success' } });
    expect(released(world)).toEqual(['cover']);
  });

  test.each([
    { moment: '2024-01-03T09:00', needs: date(2) },
    { moment: '2024-02-15T09:00', needs: '2024-01-31' },
  ])('an empty interval at $moment needs the latest that had finished', ({ moment, needs }) => {
    const world = new World(NOW, daily);
    awaitCover(world, at(moment), at(moment));
    for (const other of [date(1), date(3)]) world.trigger(other);
    expect(released(world)).toEqual([]);
    world.trigger(needs);
    expect(released(world)).toEqual(['cover']);
  });

  test('of a DAG with no time schedule, it needs the run of its own date', () => {
    const world = new World(NOW, {});
    awaitCover(world, at(date(2)), at(date(2)));
    world.trigger(date(1));
    expect(released(world)).toEqual([]);
    world.trigger(date(2));
    expect(released(world)).toEqual(['cover']);
  });

  test('a task that was not tracked at the time is looked up, not guessed from its run', () => {
    const world = new World(NOW, daily);
    world.trigger(date(2));
    awaitCover(world, at(date(2)), at(date(3)), 't');
    expect(world.commands('look_up')).toMatchObject([{ dates: [at(date(2))] }]);
    world.tell({ type: 'looked_up', task: 't', found: [{ date: at(date(2)), outcome: 'skipped' }] });
    expect(released(world)).toEqual([]);
  });
});

test.each([
  { intervalsPerRun: 1, missing: 0 },
  { intervalsPerRun: 2, missing: 1 },
])(
  'a task that is fresh meets a wait, unless its repair may be wide: $intervalsPerRun',
  ({ intervalsPerRun, missing }) => {
    const cover = { kind: 'cover', interval: { start: at(date(1)), end: at(date(2)) }, task: 't' };
    const world = new World(NOW, daily, hold);
    world.watch({ runId: 'other/run', token: 'cover', awaits: cover });
    world.trigger(date(1));
    world.report(date(1), { outcome: 'success', tasks: { t: 'success' } });
    const { ledger } = world;
    ledger.dag.intervalsPerRun = intervalsPerRun;
    ledger.intervals.find(({ run }) => run?.outcome).run.stale = [{ read: 'up', inherited: true, spared: ['t'] }];
    expect(shortfall(ledger, cover).missing).toHaveLength(missing);
  },
);
