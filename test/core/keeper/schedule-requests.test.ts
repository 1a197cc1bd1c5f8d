import { describe, expect, test } from 'vitest';
import { cron } from '../../../src/index.js';
import { forgetInFlight } from '../../../src/core/keeper/active.js';
import { replaceLostLedger } from '../../../src/core/keeper/deploy.js';
import { apply } from '../../../src/core/keeper/keeper.js';
import { memoOf, packLedger, unpackLedger } from '../../../src/core/keeper/memo.js';
import { migrateLedger } from '../../../src/core/keeper/migrate.js';
import { Scheduler } from './scheduler.js';
import { at, daily, DAY, days, deploymentOf, hold, HOUR, short, World } from './world.js';

/** A DAG whose first scheduled run is behind it. */
function stage(kind = 'workflow', options = {}, now = '2027-01-01T01:00') {
  const world = new World(now, { ...daily, ...options });
  const scheduler = (world.scheduler = new Scheduler(world, kind));
  world.passes = [];
  world.until(world.now + 60_000);
  return { world, scheduler, warnings: () => world.ledger.warnings.map(({ message }) => message) };
}

const datesFrom = (first, count) =>
  Array.from({ length: count }, (_, day) => short(at(first) + day * DAY).slice(0, 10));

describe.each(['workflow', 'hidden', 'chasm'])("requests from Temporal's CLI, to a %s scheduler", (kind) => {
  test.each([
    { last: '2024-01-02', count: 1 },
    { last: '2024-01-12', count: 11 },
    { last: '2024-04-02', count: 92 },
    { last: '2026-06-20', count: 901 },
  ])('a range of $count runs whole, in order, as one backfill', ({ last, count }) => {
    const { world, scheduler, warnings } = stage(kind);
    scheduler.backfill('2024-01-02', last).work();
    expect(world.days).toEqual(datesFrom('2024-01-01', count));
    expect(world.ledger.backfills).toMatchObject([{ total: count, ended: { success: count } }]);
    expect(warnings()).toEqual([]);
  });

  test.each([
    { overlap: 'SKIP', again: ['2024-01-02', '2024-01-03'] },
    { overlap: 'ALLOW_ALL', again: datesFrom('2024-01-01', 25) },
    { overlap: 'BUFFER_ALL', again: datesFrom('2024-01-01', 25) },
  ])('$overlap decides whether dates that succeeded run again', ({ overlap, again }) => {
    const { world, scheduler } = stage(kind);
    const outcomes = { [at('2024-01-02')]: 'failed', [at('2024-01-03')]: 'cancelled' };
    world.auto = ({ logicalDate }) => outcomes[logicalDate] ?? 'success';
    scheduler.backfill('2024-01-02', '2024-01-26').work();
    world.passes = [];
    scheduler.backfill('2024-01-02', '2024-01-26', overlap).work();
    expect(world.days).toEqual(again);
    expect(world.ledger.backfills).toHaveLength(2);
  });

  test('a date that fails is not run again by the ticks that Temporal goes on sending', () => {
    const { world, scheduler } = stage(kind);
    world.auto = () => 'failed';
    scheduler.backfill('2024-01-02', '2024-04-02').work();
    expect(world.days).toEqual(datesFrom('2024-01-01', 92));
  });

  test('a cancelled backfill stays cancelled', () => {
    const { world, scheduler } = stage(kind, { maxActiveRuns: 1 });
    Object.assign(world, hold);
    scheduler.backfill('2024-01-02', '2026-06-20').work(1);
    world.tell({ type: 'cancel_backfill', backfillId: world.ledger.backfills[0].id });
    scheduler.work();
    expect([world.days, world.active]).toEqual([['2024-01-01'], []]);
  });

  test('a range sent days before there is a worker runs whole', () => {
    const { world, scheduler } = stage(kind, { end: '2024-12-31' });
    scheduler.backfill('2024-01-02', '2024-04-02');
    world.now += 3 * DAY;
    scheduler.wake();
    scheduler.work();
    expect(world.days).toEqual(datesFrom('2024-01-01', 92));
  });

  test.each([
    {
      options: { schedule: cron('@daily', { except: ['2024-01-05'] }) },
      range: ['2024-01-05', '2024-01-09'],
      count: 4,
    },
    {
      options: { schedule: '30 2 * * *', timezone: 'America/New_York' },
      range: ['2024-03-05', '2024-03-17'],
      count: 12,
    },
  ])("the Schedule's extra firings neither hide a range nor stretch it: $range", ({ options, range, count }) => {
    const { world, scheduler } = stage(kind, options);
    scheduler.backfill(...range).work();
    expect([world.days.length, new Set(world.days).size]).toEqual([count, count]);
  });

  test.each([false, true])('a trigger runs once, and so it does on the second of a tick (paused: %s)', (paused) => {
    const { world, scheduler, warnings } = stage(kind);
    world.setPaused(paused);
    scheduler.trigger().work();
    expect(world.days).toEqual(['2026-12-31']);
    world.until('2027-01-02');
    if (!paused) {
      scheduler.live('2027-01-02').open.pop();
      world.fire(at('2027-01-02'));
    }
    world.passes = [];
    scheduler.trigger().work();
    expect([world.days, warnings()]).toEqual([['2027-01-01'], []]);
  });

  test('with no time schedule, a trigger that Temporal drops runs too', () => {
    const { world, scheduler } = stage(kind, { schedule: undefined, start: undefined });
    scheduler.trigger();
    world.now += 5_000;
    scheduler.trigger().work();
    expect(world.passes).toHaveLength(2);
  });

  test('a revived keeper repeats nothing', () => {
    const { world, scheduler } = stage(kind);
    world.auto = () => 'failed';
    scheduler.trigger().work().backfill('2024-01-02', '2024-01-26').work(1);
    world.ledger = unpackLedger(JSON.parse(JSON.stringify(memoOf(world.ledger))));
    forgetInFlight(world.ledger);
    scheduler.work();
    expect(world.days).toEqual(['2026-12-31', ...datesFrom('2024-01-01', 25)]);
  });

  test('an idle DAG reads nothing, and a live tick reads once', () => {
    const { world, scheduler } = stage(kind);
    world.until('2027-01-02');
    expect(scheduler.reads).toBe(0);
    scheduler.live('2027-01-02').work();
    world.until('2027-01-02T23:00');
    expect([scheduler.reads, world.days]).toEqual([1, ['2027-01-01']]);
  });
});

describe("with the Schedule's history", () => {
  test('commands back to back each run, though the later ones have no tick', () => {
    const { world, scheduler } = stage();
    for (const month of ['01', '03', '05', '07']) scheduler.backfill(`2024-${month}-02`, `2024-${month}-03`);
    scheduler.trigger().work();
    expect(world.ledger.backfills.map(({ total }) => total)).toEqual([2, 2, 2, 2]);
    expect(new Set(world.ledger.backfills.map(({ id }) => id)).size).toBe(4);
    expect([world.days.length, world.days.includes('2026-12-31')]).toEqual([9, true]);
  });

  test("a request is found that comes after the read, while the tick's workflow is still open", () => {
    const { world, scheduler } = stage();
    scheduler.backfill('2024-01-02', '2024-01-03');
    world.fire(at('2024-01-02'));
    world.until(world.now + HOUR);
    scheduler.backfill('2024-02-02', '2024-02-03').open.pop();
    world.until(world.now + HOUR);
    expect(world.days).toEqual(['2024-01-01', '2024-01-02', '2024-02-01', '2024-02-02']);
  });

  test("a trigger runs whose workflow has the id of a live tick's", () => {
    const { world, scheduler } = stage();
    world.until('2027-01-02');
    scheduler.live('2027-01-02').trigger().work();
    expect([scheduler.actions.length, world.days]).toEqual([1, ['2027-01-01', '2027-01-01']]);
  });

  test('a tick with no request behind it runs nothing', () => {
    const { world } = stage();
    world.fire(at('2026-12-31'));
    world.until(world.now + HOUR);
    expect(world.days).toEqual([]);
  });

  test.each([
    { overlap: 'ALLOW_ALL', runs: 2 },
    ...['SKIP', 'BUFFER_ONE', 'CANCEL_OTHER', 'TERMINATE_OTHER', ''].map((overlap) => ({ overlap, runs: 1 })),
  ])('one date sent twice with "$overlap" has $runs runs', ({ overlap, runs }) => {
    const { world, scheduler } = stage();
    for (let sent = 0; sent < 2; sent++) scheduler.backfill('2024-01-02', '2024-01-02', overlap).work();
    expect(world.days).toHaveLength(runs);
  });

  test('what had not finished when it was sent is refused, however long it waits', () => {
    const { world, scheduler, warnings } = stage();
    world.setPaused(true);
    scheduler.backfill('2026-12-30', '2027-01-05');
    world.now += 10 * DAY;
    scheduler.work();
    expect([world.days, warnings()]).toEqual([['2026-12-29', '2026-12-30'], [expect.stringContaining('not finished')]]);
  });

  test.each([
    { range: ['2024-01-02T01:00', '2024-01-02T23:00'], says: 'ran nothing' },
    { range: ['2024-02-01', '2024-01-01'], says: 'ran nothing' },
    { range: ['0001-01-01', '2023-01-01'], says: 'ran nothing' },
    { range: ['2024-01-01', '2026-01-01'], options: { schedule: '* * * * *' }, says: 'shorter range' },
    {
      range: ['2024-01-01', '2024-02-01'],
      options: { schedule: undefined, start: undefined },
      says: 'no time schedule',
    },
  ])('$range runs nothing, and says why: $says', ({ range: [first, last], options, says }) => {
    const { world, scheduler, warnings } = stage('workflow', options);
    scheduler.receive({ type: 'backfill', first: at(first), last: at(last), overlap: 'SKIP' });
    scheduler.trigger().work();
    expect([world.ledger.backfills, warnings()]).toEqual([[], [expect.stringContaining(says)]]);
  });

  test('what the keeper holds stays small, whatever is sent', () => {
    const { world, scheduler } = stage();
    for (const day of datesFrom('2024-01-02', 100)) scheduler.backfill(day, day).work();
    for (let count = 0; count < 1000; count += 2) {
      const time = at('2024-01-02') + count * DAY;
      for (const cause of ['backfill', 'trigger']) apply(world.ledger, { type: 'tick', cause, time }, world.now);
    }
    expect(JSON.stringify(world.ledger.schedule).length).toBeLessThan(15_000);
    scheduler.work();
    expect(JSON.stringify(world.ledger.schedule).length).toBeLessThan(1_500);
  });

  test('nothing is repeated when the history stops being readable, or becomes so again', () => {
    const { world, scheduler } = stage();
    scheduler.backfill('2024-01-02', '2024-01-26', 'ALLOW_ALL').work(1);
    scheduler.kind = 'hidden';
    scheduler.work().backfill('2024-02-02', '2024-02-03', 'ALLOW_ALL').work().trigger().work();
    scheduler.kind = 'workflow';
    scheduler.backfill('2024-03-02', '2024-03-02').work();
    expect(world.days).toEqual([
      ...datesFrom('2024-01-01', 25),
      '2024-02-01',
      '2024-02-02',
      '2026-12-31',
      '2024-03-01',
    ]);
  });
});

describe("without the Schedule's history", () => {
  test('two ranges whose counts are mixed run only what is certain, with a warning', () => {
    const { world, scheduler, warnings } = stage('chasm');
    scheduler.backfill('2024-01-02', '2024-01-05').backfill('2024-03-02', '2024-03-05').work();
    expect([world.days, warnings()]).toEqual([['2024-01-01'], [expect.stringContaining('does not show which')]]);
  });

  test('a request that was dropped whole brings the warning', () => {
    const { world, scheduler, warnings } = stage('chasm');
    world.until('2027-01-02');
    scheduler.live('2027-01-02').backfill('2024-03-02', '2024-03-05').work();
    expect([world.days, warnings()]).toEqual([['2027-01-01'], [expect.stringContaining('does not show which')]]);
  });

  test.each(['hidden', 'chasm'])('a count that overtakes its first tick runs each date once (%s)', (kind) => {
    const { world, scheduler, warnings } = stage(kind);
    world.auto = () => 'failed';
    scheduler.backfill('2024-01-02', '2024-01-08');
    world.tell({ type: 'nudge' });
    world.until(world.now + 5_000);
    scheduler.work();
    expect([world.days, warnings()]).toEqual([datesFrom('2024-01-01', 7), []]);
  });

  test('a lone tick leaves a success alone, and says how to run it again', () => {
    const { world, scheduler, warnings } = stage('chasm');
    scheduler.backfill('2027-01-01', '2027-01-01', 'ALLOW_ALL').work();
    expect([world.days, warnings()]).toEqual([[], [expect.stringContaining('tempodag rerun d DATE')]]);
  });
});

describe('a ledger that follows another', () => {
  /** Release 1 has run the first tick of a range, and a trigger. */
  function afterRelease1(overlap, last) {
    const { world, scheduler } = stage();
    world.auto = () => 'failed';
    scheduler.trigger().open.pop();
    scheduler.backfill('2024-01-02', last, overlap).open.splice(0);
    world.backfill(days('2024-01-01'));
    world.ledger.backfills[0].lastTickAt = world.now;
    world.passes = [];
    world.now += HOUR;
    const { requests, readAt, ...schedule } = world.ledger.schedule;
    const stored = { ...packLedger(world.ledger), format: 1, schedule: { ...schedule, dropped: scheduler.skipped } };
    world.ledger = unpackLedger(migrateLedger(JSON.parse(JSON.stringify(stored))));
    return { world, scheduler };
  }

  test.each(['SKIP', 'ALLOW_ALL'])('does not repeat what release 1 handled with %s', (overlap) => {
    const { world, scheduler } = afterRelease1(overlap, '2024-01-08');
    scheduler.work();
    expect([scheduler.reads, world.days]).toEqual([1, []]);
  });

  test.each(['SKIP', 'ALLOW_ALL'])('runs the part that Temporal had yet to send with %s', (overlap) => {
    const { world, scheduler } = afterRelease1(overlap, '2024-01-26');
    scheduler.work();
    expect(world.days).toEqual(datesFrom('2024-01-11', 15));
  });

  test('does not repeat a trigger that followed a backfill of nothing', () => {
    const { world, scheduler } = afterRelease1('SKIP', '2024-01-08');
    scheduler.backfill('2024-01-02T01:00', '2024-01-02T02:00').trigger().open.pop();
    scheduler.work();
    expect(world.days).toEqual([]);
  });

  test('runs all that was sent with no worker before the upgrade', () => {
    const { world, scheduler } = afterRelease1('SKIP', '2024-01-08');
    scheduler.trigger().backfill('2024-02-02', '2024-02-21').backfill('2024-03-02', '2024-03-03').work();
    expect(world.days.sort()).toEqual([...datesFrom('2024-02-01', 20), '2024-03-01', '2024-03-02', '2026-12-31']);
  });

  test.each(['SKIP', 'ALLOW_ALL'])('after a loss, runs only the request that found it lost, with %s', (overlap) => {
    const { world, scheduler } = stage();
    scheduler.trigger().work().backfill('2024-01-02', '2024-01-26', overlap).work(1);
    const lose = () => (world.ledger = replaceLostLedger(deploymentOf(world.options, 0), (world.now += 100)));
    world.passes = [];
    lose();
    scheduler.work();
    expect(world.days).toEqual([]);
    scheduler.backfill('2024-02-02', '2024-02-26', overlap);
    lose();
    scheduler.work();
    expect(world.days).toEqual(datesFrom('2024-02-01', 25));
  });
});
