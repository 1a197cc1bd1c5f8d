import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { at as atTimes, cron, every } from '../../../src/index.js';
import { replaceLostLedger } from '../../../src/core/keeper/deploy.js';
import { at, daily, days, hold, WHOLE, World } from './world.js';

describe('catchup', () => {
  const cases = readFileSync(new URL('../../conformance/no-catchup.jsonl', import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  test.each(cases)('off, the first run is that of $name', ({ cron, timezone, start, now, first }) => {
    const world = new World(now, { schedule: cron, timezone, start });
    world.until(Math.max(world.now, at(first[1])));
    expect(world.passes.map(({ run }) => run.interval)).toEqual([{ start: at(first[0]), end: at(first[1]) }]);
  });

  test('on, every interval runs once, oldest first, and years take one entry', () => {
    const world = new World('2026-01-01T12:00', { ...daily, catchup: true, maxActiveRuns: 1 });
    expect(world.days).toHaveLength(731);
    expect(world.days).toEqual([...new Set(world.days)].sort());
    expect(world.ledger.intervals).toHaveLength(1);
  });

  test.each([
    { catchup: true, expected: ['2024-01-01', '2024-01-02', '2024-01-03', '2024-01-04'] },
    { catchup: false, expected: ['2024-01-01', '2024-01-04'] },
  ])('$catchup after an outage', ({ catchup, expected }) => {
    const world = new World('2024-01-02T01:00', { ...daily, catchup });
    world.jump('2024-01-05T01:00');
    expect(world.days).toEqual(expected);
  });

  test('off, a minutely DAG paused for an hour runs only the latest minute', () => {
    const world = new World('2024-01-01T00:01:30', { ...daily, schedule: '* * * * *' });
    world.setPaused(true);
    world.until('2024-01-01T01:01:30');
    world.setPaused(false);
    expect(world.ran).toEqual(['2024-01-01T00:00..2024-01-01T00:01', '2024-01-01T01:00..2024-01-01T01:01']);
  });

  test('off, slow runs under maxActiveRuns lose no interval', () => {
    const world = new World('2024-01-02T01:00', { ...daily, maxActiveRuns: 1 }, hold);
    world.until('2024-01-04T01:00');
    world.auto = () => 'success';
    world.report('2024-01-01', { outcome: 'success' });
    expect(world.days).toEqual(['2024-01-01', '2024-01-02', '2024-01-03']);
  });

  test('a pause and resume that nobody announces are both noticed', () => {
    const world = new World('2024-01-02T01:00', daily);
    world.paused = true;
    world.until('2024-01-03T01:00');
    expect(world.days).toEqual(['2024-01-01']);
    world.paused = false;
    world.until('2024-01-03T01:06');
    expect(world.days).toEqual(['2024-01-01', '2024-01-02']);
  });

  test('turning it off drops the backlog but for the latest', () => {
    const world = new World('2024-02-01T01:00', { ...daily, catchup: true, maxActiveRuns: 1 }, hold);
    world.deploy({ catchup: false });
    expect(world.runs.map(({ logicalDate }) => logicalDate.slice(0, 10))).toEqual(['2024-01-01', '2024-01-31']);
  });

  test('a lost ledger repeats nothing, and says so', () => {
    const world = new World('2023-12-01', { ...daily, catchup: true });
    const { dag, project } = world.ledger;
    world.ledger = replaceLostLedger({ project, plan: { ...dag, tasks: [] } }, at('2024-06-01T12:00'));
    world.jump('2024-06-02T00:00');
    expect(world.days).toEqual(['2024-06-01']);
    expect(world.ledger.warnings[0].message).toContain('tempodag mark d');
  });
});

describe('bounds and kinds of schedule', () => {
  test('the interval that begins on `end` runs, after `end`', () => {
    const world = new World('2024-01-01T12:00', { ...daily, end: '2024-01-02' });
    world.until('2024-01-09');
    expect(world.days).toEqual(['2024-01-01', '2024-01-02']);
    expect(world.wakeAt).toBe(Infinity);
  });

  test.each(['2024-01-03T01:00', '2025-01-01'])('with catchup off and `end` past at %s, nothing runs', (now) => {
    expect(new World(now, { ...daily, end: '2024-01-02' }).days).toEqual([]);
  });

  test('once an `end` that was past is lifted, the interval in progress runs', () => {
    const world = new World('2024-03-01T12:00', { ...daily, end: '2024-01-02' });
    world.deploy({ end: undefined });
    world.until('2024-03-02');
    expect(world.days).toEqual(['2024-02-29', '2024-03-01']);
  });

  test.each([{ end: '2024-01-02' }, { schedule: undefined }])('a catchup cut short by %o goes on if undone', (edit) => {
    const options = { ...daily, end: undefined, catchup: true, maxActiveRuns: 1 };
    const world = new World('2024-01-06T12:00', options, hold);
    world.deploy(edit);
    world.auto = () => 'success';
    world.report('2024-01-01', { outcome: 'success' });
    expect(world.days).not.toContain('2024-01-03');
    world.deploy(options);
    expect(world.days).toEqual([1, 2, 3, 4, 5].map((day) => `2024-01-0${day}`));
  });

  test('`delay` holds back the schedule and backfills, but not a trigger', () => {
    const world = new World('2024-01-03T01:00', { ...daily, delay: '2h' });
    world.backfill(days('2024-01-01', '2024-01-02'));
    expect(world.days).toEqual(['2024-01-01']);
    world.until('2024-01-03T02:00');
    expect(world.days).toEqual(['2024-01-01', '2024-01-02']);
    world.until('2024-01-04T00:30');
    world.trigger();
    world.until('2024-01-04T12:00');
    expect(world.days).toEqual(['2024-01-01', '2024-01-02', '2024-01-03']);
  });

  test('`at` runs at each tick with an empty interval', () => {
    const world = new World('2024-01-05T08:00', { schedule: atTimes('0 9 * * 1-5'), start: '2024-01-05' });
    world.until('2024-01-08T09:00');
    expect(world.ran).toEqual(['2024-01-05T09:00..2024-01-05T09:00', '2024-01-08T09:00..2024-01-08T09:00']);
  });

  test('`every` counts from start, and `except` joins intervals', () => {
    const fixed = new World('2024-01-01T03:10', { ...daily, schedule: every('90m'), catchup: true });
    expect(fixed.ran).toEqual(['2024-01-01T00:00..2024-01-01T01:30', '2024-01-01T01:30..2024-01-01T03:00']);
    const schedule = cron('@daily', { except: ['2024-01-02'] });
    expect(new World('2024-01-03T01:00', { ...daily, schedule }).ran).toEqual(['2024-01-01T00:00..2024-01-03T00:00']);
  });

  test.each(['30 2 * * *', '30 1 * * *'])('%s in New York runs once a day through both clock changes', (schedule) => {
    const world = new World('2024-03-01', { schedule, timezone: 'America/New_York', start: '2024-03-01' });
    world.until('2024-11-10T12:00');
    expect(world.days).toHaveLength(254);
    expect(new Set(world.days).size).toBe(254);
    expect(world.gaps).toEqual([]);
  });
});

describe('a changed schedule', () => {
  test('moved from 09:00 to 09:10 at 09:30, it next runs tomorrow and covers the extra minutes', () => {
    const world = new World('2024-01-02T09:30', { ...daily, schedule: '0 9 * * *' });
    world.deploy({ schedule: '10 9 * * *' });
    world.until('2024-01-03T09:09');
    expect(world.ran).toHaveLength(1);
    world.until('2024-01-04T09:10');
    expect(world.ran).toEqual([
      '2024-01-01T09:00..2024-01-02T09:00',
      '2024-01-02T09:00..2024-01-03T09:10',
      '2024-01-03T09:10..2024-01-04T09:10',
    ]);
  });

  test('from hourly to daily, there is no gap and no overlap', () => {
    const world = new World('2024-01-01T01:20', { ...daily, schedule: '@hourly', catchup: true });
    world.deploy({ schedule: '@daily' });
    world.until('2024-01-03');
    expect(world.ran).toEqual([
      '2024-01-01T00:00..2024-01-01T01:00',
      '2024-01-01T01:00..2024-01-02T00:00',
      '2024-01-02T00:00..2024-01-03T00:00',
    ]);
  });

  test('a changed zone counts as one, and so does a second change in the same interval', () => {
    const world = new World('2024-01-02T01:00', daily);
    world.deploy({ timezone: 'Europe/Paris' });
    world.deploy({ timezone: 'Asia/Kolkata' });
    world.until('2024-01-03T19:00');
    expect(world.ran.slice(1)).toEqual(['2024-01-02T00:00..2024-01-02T18:30', '2024-01-02T18:30..2024-01-03T18:30']);
  });

  test('an old run that is rerun keeps its interval, and no other run appears', () => {
    const world = new World('2024-01-03T05:00', { ...daily, schedule: '0 4 * * *', catchup: true });
    world.deploy({ schedule: '0 2 * * *' });
    world.tell({ type: 'rerun', dates: [days('2024-01-02')], selection: WHOLE });
    expect(world.ran.slice(2)).toEqual(['2024-01-02T04:00..2024-01-03T04:00']);
    expect(world.runs.map(({ rerun }) => rerun)).toEqual([0, 1]);
  });

  test('time with no run is cut by the new schedule, trimmed where it meets a run', () => {
    const world = new World('2024-01-03T05:00', { ...daily, schedule: '0 4 * * *' });
    world.deploy({ schedule: '0 2 * * *' });
    expect(world.gaps).toEqual(['2024-01-01T02:00..2024-01-02T02:00', '2024-01-02T02:00..2024-01-02T04:00']);
  });

  test('`at` moved later in the day ticks again that day', () => {
    const world = new World('2024-01-01T09:30', { ...daily, schedule: atTimes('0 9 * * *') });
    world.deploy({ schedule: atTimes('0 10 * * *') });
    world.until('2024-01-02T09:30');
    expect(world.ran.map((interval) => interval.slice(0, 16))).toEqual(['2024-01-01T09:00', '2024-01-01T10:00']);
  });

  test('changed to `at` during a pause, it still runs the interval that was in progress', () => {
    const world = new World('2024-01-02T01:00', daily);
    world.setPaused(true);
    world.deploy({ schedule: atTimes('0 9 * * *') });
    world.setPaused(false);
    world.until('2024-01-02T10:00');
    expect(world.ran.slice(1)).toEqual(['2024-01-02T00:00..2024-01-02T09:00', '2024-01-02T09:00..2024-01-02T09:00']);
  });

  test('an interval takes over the date of a manual run, which covered no time', () => {
    const world = new World('2024-01-02T01:00', {});
    world.trigger('2024-01-01');
    world.deploy(daily);
    expect(world.ran).toEqual(['2024-01-01T00:00..2024-01-01T00:00', '2024-01-01T00:00..2024-01-02T00:00']);
    expect(world.runs).toMatchObject([{ rerun: 1, state: 'success' }]);
  });
});
