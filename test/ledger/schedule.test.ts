import { describe, expect, test } from 'vitest';
import { at as atTimes, cron, every } from '../../src/index.js';
import { replaceLostLedger } from '../../src/ledger/deploy.js';
import { firesAt } from '../../src/timetable/firings.js';
import { readFileSync } from 'node:fs';
import { at, DAY, days, hold, HOUR, WHOLE, World } from './world.js';

const daily = { schedule: '@daily', start: '2024-01-01' };

describe('catchup', () => {
  const cases = readFileSync(new URL('../conformance/no-catchup.jsonl', import.meta.url), 'utf8')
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

describe("firings of Temporal's Schedule", () => {
  test('a live tick never runs a date again, and a trigger does not move the schedule on', () => {
    const world = new World('2024-01-02T23:00', daily);
    world.jump('2024-01-03T00:00:01');
    expect(world.fire(at('2024-01-03'))).toBe('live');
    world.until('2024-01-03T10:00:07');
    expect(world.fire(world.now)).toBe('trigger');
    world.until('2024-01-04');
    expect(world.days).toEqual(['2024-01-01', '2024-01-02', '2024-01-02', '2024-01-03']);
    expect(world.runs[1]).toMatchObject({ kind: 'scheduled', rerun: 1 });
  });

  test("a live tick that Temporal was slow to start runs nothing again, but a person's repeat of it does", () => {
    const world = new World('2024-01-02T23:00', daily);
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
    const world = new World('2024-01-02T23:00', daily);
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
    const world = new World(from ?? '2024-01-02T23:00', daily);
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

  test.each([
    {
      options: { schedule: cron('@daily', { except: ['2024-01-05', '2024-01-09'] }) },
      fired: ['2024-01-02', '2024-01-09'],
      command: '--start-time 2024-01-03T00:00:00Z --end-time 2024-01-08T00:00:00Z',
    },
    {
      options: { schedule: '30 2 * * *', timezone: 'America/New_York' },
      fired: ['2024-03-05T07:30', '2024-03-16T06:30'],
      command: '--start-time 2024-03-06T07:30:00Z --end-time 2024-03-16T06:30:00Z',
    },
  ])("the Schedule's extra firings do not stretch the command: $command", ({ options, fired, command }) => {
    const world = new World('2024-06-01T01:00', { ...daily, ...options });
    const [first, last] = fired.map(at);
    for (let time = last; time > first; time -= HOUR) if (firesAt(world.ledger.dag.schedule, time)) world.dropped++;
    world.fire(first);
    world.until(world.now + HOUR);
    expect(world.ledger.warnings[0].message).toContain(command);
  });

  test('there is no warning if only an extra firing was dropped', () => {
    const world = new World('2024-02-01T01:00', { ...daily, schedule: cron('@daily', { except: ['2024-01-05'] }) });
    world.dropped = 1;
    world.fire(at('2024-01-04'));
    world.until(world.now + HOUR);
    expect(world.ledger.warnings).toEqual([]);
  });

  test('dropped ticks bring a warning with the command that runs them, which that command clears', () => {
    const world = new World('2024-02-01T01:00', daily);
    world.dropped = 6;
    world.fire(at('2024-01-02'));
    world.until(world.now + HOUR);
    expect(world.ledger.warnings[0].message).toContain(
      '--start-time 2024-01-03T00:00:00Z --end-time 2024-01-08T00:00:00Z --overlap-policy AllowAll',
    );
    world.fire(at('2024-01-08'));
    expect(world.ledger.warnings).toEqual([]);
  });

  test.for([{ ticks: [] }, { ticks: ['2024-01-20'] }])(
    'so they do if their count overtakes the first tick, after the ticks $ticks',
    ({ ticks }) => {
      const world = new World('2024-02-01T01:00', daily);
      for (const earlier of ticks) world.fire(at(earlier));
      world.until(world.now + 5_000);
      world.dropped = 6;
      world.tell({ type: 'nudge' });
      world.until(world.now + 5_000);
      world.fire(at('2024-01-02'));
      world.until(world.now + 1_000);
      expect(world.ledger.warnings.map(({ message }) => message)).toEqual([
        expect.stringContaining('--start-time 2024-01-03T00:00:00Z --end-time 2024-01-08T00:00:00Z'),
      ]);
    },
  );

  test('dropped ticks that follow no tick still bring a warning, within a minute', () => {
    const world = new World('2024-02-01T01:00', daily);
    world.dropped = 6;
    world.tell({ type: 'nudge' });
    world.until(world.now + 60_000);
    expect(world.ledger.warnings).toMatchObject([{ message: expect.stringMatching(/6 ticks.*Repeat the command/) }]);
  });
});

describe('deadline', () => {
  const options = { ...daily, delay: '1h', deadline: '2h' };
  const alerted = (world) => world.commands('alert_deadline').map(({ run }) => run.logicalDate.slice(0, 10));

  test('alerts once, that long after the run became eligible, unless it has succeeded', () => {
    const world = new World('2024-01-01T12:00', options, hold);
    world.until('2024-01-02T02:59');
    expect(alerted(world)).toEqual([]);
    world.auto = () => 'success';
    world.until('2024-01-04');
    expect(alerted(world)).toEqual(['2024-01-01']);
  });

  test('does not alert for a run that succeeded in time and is being run again', () => {
    const world = new World('2024-01-01T12:00', options);
    world.until('2024-01-02T02:55');
    world.auto = () => undefined;
    world.tell({ type: 'rerun', dates: [days('2024-01-01')], selection: WHOLE });
    world.until('2024-01-02T03:05');
    expect([world.active, alerted(world)]).toEqual([['2024-01-01'], []]);
  });

  test('alerts for a run that never started', () => {
    const world = new World('2024-01-01T12:00', options);
    world.setPaused(true);
    world.until('2024-01-02T03:00');
    expect(world.commands('alert_deadline')[0].text).toContain('has not started');
  });

  test('does not alert for the history that a first deploy catches up', () => {
    const world = new World('2024-03-01T12:00', { ...options, catchup: true }, hold);
    world.until('2024-03-01T14:00');
    expect(alerted(world)).toEqual(['2024-02-29']);
  });
});
