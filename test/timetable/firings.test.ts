import { Client, Connection } from '@temporalio/client';
import { expect, test } from 'vitest';
import { firesAt, firingsOf, nthFiring } from '../../src/timetable/firings.js';
import { ascending, DAY, HOUR, MINUTE, span } from '../../src/timetable/units.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testServer } from '../support/server.js';
import { casesOf, CLOCK_CHANGES, cronRule, iso, ticksIn } from './cases.js';

const connection = await Connection.connect({ address: (await testServer()).address });
cleanUpLater(() => connection.close());
const client = new Client({ connection });
let schedules = 0;

/** Checks that Temporal fires at every tick in each window, and just where `firesAt` and `nthFiring` say. */
async function agreeOn(rule, windows: number[][], step = MINUTE) {
  const scheduleId = `s${schedules++}`;
  const action = { type: 'startWorkflow', workflowType: 'none', taskQueue: 'none' } as const;
  await client.schedule.create({ scheduleId, spec: firingsOf(rule), action, state: { paused: true } });
  for (const [from, to] of windows) {
    const [startTime, endTime] = [from - 1000, to - 1000].map((time) => ({ seconds: time / 1000 }));
    const answer = await client.workflowService.listScheduleMatchingTimes({
      namespace: 'default',
      scheduleId,
      startTime,
      endTime,
    });
    const fired = new Set(answer.startTime.map(({ seconds }) => Number(seconds) * 1000).filter((time) => time >= from));
    // Every step of the first days, and after those the times at which a wrong offset or day would show.
    const steps = span(0, Math.min(to - from, 4 * DAY) / step - 1).map((index) => from + index * step);
    const near = [...fired].flatMap((time) => [0, HOUR, -HOUR, DAY, -DAY, 7 * DAY, -7 * DAY].map((by) => time + by));
    const probes = ascending([...steps, ...near]).filter((time) => time >= from && time < to);
    expect([...fired].map(iso)).toEqual(probes.filter((time) => firesAt(rule, time)).map(iso));
    expect(ticksIn(rule, from, to).filter((tick) => !fired.has(tick))).toEqual([]);
    for (const count of new Set([1, fired.size >> 1, fired.size].filter((count) => count > 0 && count <= fired.size))) {
      expect(iso(nthFiring(rule, from - 1, count, to))).toBe(iso([...fired][count - 1]));
    }
  }
}

/** A step that meets every time at which the cron could fire, in zones whose offsets are whole quarters of an hour. */
const stepOf = (cron) => (/^(0|15|30|45|15,45|\*\/15|\*\/30) /.test(cron) ? 15 * MINUTE : MINUTE);

const recorded = new Map();
for (const { cron, timezone, intervals } of casesOf('intervals').filter(({ intervals }) => intervals.length > 0)) {
  const [from, to] = [Date.parse(intervals[0][0]), Date.parse(intervals.at(-1)[1])];
  const name = `${cron} in ${timezone}`;
  const windows = [...(recorded.get(name)?.windows ?? []), [from, to + MINUTE]];
  recorded.set(name, { name, rule: cronRule(cron, timezone), windows });
}

test.concurrent.each([...recorded.values()])('conformance: $name', ({ rule, windows }) =>
  agreeOn(rule, windows, stepOf(rule.cron)),
);

const zones = [...new Set(CLOCK_CHANGES.map(([zone]) => zone))];
const crons = ['*/15 * * * 0', '15,45 22-3 * * *', '0 0 * * 0', '0 1 * * *', '30 3 * * 0,5', '0 4-22 L * 6'];

test.concurrent.each(zones.flatMap((zone) => crons.map((cron) => [cron, zone])))(
  'clock changes: %s in %s',
  (cron, zone) => {
    const days = CLOCK_CHANGES.filter(([other]) => other === zone).map(([, day]) => Date.parse(day));
    return agreeOn(
      cronRule(cron, zone),
      days.map((day) => [day - 2 * DAY, day + 2 * DAY]),
      stepOf(cron),
    );
  },
);

test('every, with an origin that is not a multiple of it', async () => {
  const origin = Date.parse('2024-10-01T00:00:03Z');
  await agreeOn({ kind: 'every', every: 7000, origin }, [[origin - MINUTE, origin + MINUTE]], 1000);
});

test.each([
  ['0 0 * * *', 'America/New_York', 14],
  ['0 0 * * *', 'America/Sao_Paulo', 0],
  ['0 9 * * 1#3', 'Europe/Zurich', 0],
  ['0 2 13 * 5', 'Asia/Kolkata', 0],
  ['0 0 L * *', 'UTC', 0],
  ['0 * * * *', 'Europe/Zurich', 0],
  ['30 2 * * *', 'America/New_York', 14],
])('%s in %s has at most %i extra firings in a year', (cron, zone, most) => {
  const [rule, from, to] = [cronRule(cron, zone), Date.parse('2025-01-01'), Date.parse('2026-01-01')];
  let firings = 0;
  for (let time = from; time < to; time += 30 * MINUTE) if (firesAt(rule, time)) firings++;
  expect(firings - ticksIn(rule, from, to).length).toBeLessThanOrEqual(most);
});
