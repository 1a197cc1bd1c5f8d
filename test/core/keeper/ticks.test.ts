import { describe, expect, test } from 'vitest';
import { at, daily, DAY, HOUR, World } from './world.js';

/** A backfill's lone tick runs only a date that has not succeeded, so failures show what is taken for one. */
const failing = { auto: () => 'failed' };

describe("firings of Temporal's Schedule, where its history cannot be read", () => {
  test('a live tick never runs a date again, and a trigger does not move the schedule on', () => {
    const world = new World('2024-01-02T23:00', daily, failing);
    world.jump('2024-01-03T00:00:01');
    expect(world.fire(at('2024-01-03'))).toBe('live');
    world.until('2024-01-03T10:00:07');
    expect(world.fire(world.now)).toBe('trigger');
    world.until('2024-01-04');
    expect(world.days).toEqual(['2024-01-01', '2024-01-02', '2024-01-02', '2024-01-03']);
    expect(world.runs[1]).toMatchObject({ kind: 'scheduled', rerun: 1 });
  });

  test("a live tick that Temporal was slow to start runs nothing again, but a person's repeat of it does", () => {
    const world = new World('2024-01-02T23:00', daily, failing);
    world.until('2024-01-03T00:02');
    world.fire(at('2024-01-03'));
    world.until('2024-01-03T00:03');
    expect(world.days).toEqual(['2024-01-01', '2024-01-02']);
    world.fire(at('2024-01-03'));
    world.until('2024-01-03T00:04');
    expect(world.days).toEqual(['2024-01-01', '2024-01-02', '2024-01-02']);
  });

  test.each([
    { news: 'a pause', comes: (world) => world.setPaused(true) },
    { news: 'a pause and its end', comes: (world) => [true, false].forEach((paused) => world.setPaused(paused)) },
    { news: 'a missed tick', comes: (world) => (world.missed++, world.tell({ type: 'nudge' })) },
    { news: 'a changed schedule', comes: (world) => world.deploy({ schedule: '0 0,12 * * *' }) },
  ])('nor does a slow live tick that $news overtakes', ({ comes }) => {
    const world = new World('2024-01-02T23:00', daily, failing);
    world.until('2024-01-03T00:01');
    comes(world);
    world.until('2024-01-03T00:02');
    expect(world.fire(at('2024-01-03'))).toBe('late');
    world.until('2024-01-03T00:03');
    expect(world.days).toEqual(['2024-01-01', '2024-01-02']);
  });

  test.each([
    { cause: 'the first deploy', from: '2024-01-03T00:10', before() {}, after() {} },
    { cause: 'a pause', before: (world) => world.setPaused(true), after: (world) => world.setPaused(false) },
    { cause: 'a server outage', before: (world) => world.missed++, after() {} },
  ])('a tick that never fired, through $cause, is a backfill the first time', ({ from, before, after }) => {
    const world = new World(from ?? '2024-01-02T23:00', daily, failing);
    before(world);
    world.jump('2024-01-03T00:10');
    after(world);
    world.fire(at('2024-01-03'));
    world.until('2024-01-03T00:11');
    expect(world.runs.at(-1)).toMatchObject({ logicalDate: '2024-01-02T00:00:00.000Z', rerun: 1 });
  });

  test('a recent tick is a backfill if its live firing is forgotten, or its interval was passed over', () => {
    const world = new World('2024-01-01T00:00:30', { ...daily, schedule: '* * * * *' });
    const minute = (count) => at('2024-01-01') + count * 60_000;
    world.jump(minute(5));
    for (let count = 6; count <= 50; count++) {
      world.until(minute(count));
      world.fire(minute(count));
    }
    const away = new World('2024-01-01T00:00:30', { ...daily, schedule: '* * * * *' });
    away.jump(minute(5));
    expect([world.fire(minute(10)), away.fire(minute(2))]).toEqual(['late', 'late']);
    for (const each of [world, away]) each.until(each.now + 10_000);
    expect([world, away].map(({ ledger }) => ledger.backfills[0]?.first)).toEqual([minute(9), minute(1)]);
  });

  test('a trigger that Temporal was slow to start still runs', () => {
    const world = new World('2024-01-02T10:05', daily);
    world.fire(at('2024-01-02T10:03:07'));
    expect(world.days).toEqual(['2024-01-01', '2024-01-01']);
  });

  test('backfilled ticks name the intervals that end there, and run oldest first whatever their order', () => {
    const world = new World('2024-02-01T01:00', { ...daily, maxActiveRuns: 1 });
    for (const day of ['04', '01', '02', '03']) world.fire(at(`2024-01-${day}`));
    world.until(world.now + HOUR);
    expect(world.days.slice(1)).toEqual(['2024-01-01', '2024-01-02', '2024-01-03']);
    expect(world.ledger.backfills).toMatchObject([{ total: 3, ended: { success: 3 } }]);
    expect(world.fire(world.now - 2 * HOUR + DAY)).toBe('future');
  });

  test('a punctual firing during a pause is a backfill', () => {
    const world = new World('2024-01-02T23:00', daily);
    world.setPaused(true);
    world.until('2024-01-03T00:00:05');
    world.fire(at('2024-01-03'));
    world.until('2024-01-03T00:01');
    expect(world.runs[1]).toMatchObject({ kind: 'backfill', state: 'success' });
  });

  test('live ticks from between two pauses, which no worker saw, start nothing in the second', () => {
    const world = new World('2024-01-02T01:00', daily);
    world.setPaused(true);
    world.now = at('2024-01-05T12:00');
    for (const day of ['04', '05']) world.tell({ type: 'tick', cause: 'live', time: at(`2024-01-${day}`) });
    world.until('2024-01-05T12:10');
    expect(world.days).toEqual(['2024-01-01']);
  });
});
