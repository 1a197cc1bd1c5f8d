import { DateTime } from 'luxon';
import { expect, test } from 'vitest';
import { compileDag, planOf } from '../../../src/define/compile/compile.js';
import { at, dag, task } from '../../../src/index.js';
import { formatDay } from '../../../src/timetable/date.js';
import { cronRule, ticksIn } from '../../timetable/cases.js';

const defined = (options) => dag({ id: 'd', tasks: [task({ id: 't', run() {} })], start: '2024-01-01', ...options });
const plan = (options) => planOf(defined(options));
const fault = async (options) =>
  (await compileDag(defined(options))).faults.map(({ cause, fix }) => `${cause} ${fix}`).join('\n');

test('a cron expression may name the zone', async () => {
  const plain = await plan({ schedule: '0 6 * * *', timezone: 'Europe/Paris' });
  expect(await plan({ schedule: 'CRON_TZ=Europe/Paris 0 6 * * *' })).toEqual(plain);
  expect(await plan({ schedule: ' tz = "europe/paris"  0 6 * * *', timezone: 'Europe/Paris' })).toEqual(plain);
  expect((await plan({ schedule: at('TZ=Japan @daily') })).schedule).toMatchObject({ kind: 'at', timezone: 'Japan' });
});

test.each([
  [{ schedule: 'CRON_TZ=Europe/Paris 0 6 * * *', timezone: 'UTC' }, 'is in Europe/Paris, and `timezone` is UTC'],
  [{ schedule: 'CRON_TZ=Europe/Pariss 0 6 * * *' }, 'Did you mean "Europe/Paris"?'],
  [{ schedule: '0 30 6 * * ?' }, 'If the first is seconds, write "30 6 * * *".'],
  [{ schedule: '0 0 6 * * *' }, 'write "0 6 * * *". If the last is the year, write "0 0 6 * *".'],
  [{ schedule: '15 6 * * * 0' }, 'If the last is seconds, write "15 6 * * *".'],
  [{ schedule: '0 15 10 ? * 6 *' }, 'write "15 10 * * 6". Here Sunday is 0'],
  [{ schedule: '*/10 * * * * 1' }, "For seconds, use every('30s')"],
  [{ schedule: '@every 1h30m' }, "Use every('1h30m')"],
  [{ schedule: '0 0 31W * *' }, 'or LW for the last weekday'],
  [{ start: DateTime.invalid('no') }, 'is not a date'],
  ...['IST', 'CST', 'PST', 'BST'].map((timezone) => [{ timezone }, 'is not a time zone']),
])('%j is refused with what to write', async (options, message) => {
  expect(await fault(options)).toContain(message);
});

test.each([
  ['LW', ['03-29', '04-30', '05-31', '06-28']],
  ['1W', ['03-01', '04-01', '05-01', '06-03']],
  ['15W', ['03-15', '04-15', '05-15', '06-14']],
  ['16W', ['03-15', '04-16', '05-16', '06-17']],
  ['L-2', ['03-29', '04-28', '05-29', '06-28']],
])('the day of the month %s', (day, expected) => {
  const ticks = ticksIn(cronRule(`0 0 ${day} * *`), Date.parse('2024-03-01'), Date.parse('2024-07-01'));
  expect(ticks.map((tick) => formatDay(tick, 'UTC').slice(5))).toEqual(expected);
});

test('a Luxon DateTime is the moment that it names', async () => {
  const start = DateTime.fromISO('2024-10-01', { zone: 'Asia/Tokyo' });
  expect(await plan({ start, end: start.plus({ days: 1 }), timezone: 'Europe/Paris' })).toEqual(
    await plan({ start: '2024-09-30T15:00Z', end: new Date('2024-10-01T15:00Z'), timezone: 'Europe/Paris' }),
  );
});

test.each([
  ['CET', 'CET'],
  ['est5edt', 'EST5EDT'],
  ['w-su', 'W-SU'],
  [' japan', 'Japan'],
  ['GMT+0', 'UTC'],
  ['Zulu', 'UTC'],
])('the zone %s is %s', async (timezone, name) => {
  expect((await plan({ timezone, schedule: '@daily' })).timezone).toBe(name);
});

test('a compiled Plan has no offsets, and a bound in another zone is another version', async () => {
  const [local, fixed] = await Promise.all(
    ['2024-01-01', '2024-01-01Z'].map((start) => plan({ start, timezone: 'CET' })),
  );
  expect(local).not.toHaveProperty('offsets');
  expect(local.version).not.toBe(fixed.version);
});
