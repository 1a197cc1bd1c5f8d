import { expect, test } from 'vitest';
import { pickRun } from '../../src/timetable/pick.js';
import { cronRule, iso } from './cases.js';

const timezone = 'America/New_York';
const now = Date.parse('2024-12-10T12:00Z');
const plan = (cron, more = {}) => ({
  id: 'd',
  timezone,
  schedule: cron && cronRule(cron, timezone),
  start: Date.parse('2024-10-01T04:00Z'),
  ...more,
});
const daily = plan('30 1 * * *');
const ended = plan('30 1 * * *', { end: Date.parse('2024-10-06T04:00Z') - 1 });

test.each([
  [daily, '2024-10-01', '2024-10-01T05:30:00Z', '2024-10-02T05:30:00Z'],
  [daily, '2024-11-03 01:30', '2024-11-03T06:30:00Z', '2024-11-04T06:30:00Z'],
  [daily, 'LATEST', '2024-12-09T06:30:00Z', '2024-12-10T06:30:00Z'],
  [ended, 'latest', '2024-10-05T05:30:00Z', '2024-10-06T05:30:00Z'],
  [plan(undefined), 'latest', '2024-12-10T12:00:00Z', '2024-12-10T12:00:00Z'],
  [plan(undefined), '2024-10-05', '2024-10-05T04:00:00Z', '2024-10-05T04:00:00Z'],
])('case %#: $1 names one run', (timing, date, start, end) => {
  expect(Object.values(pickRun(timing, date, now)).map(iso)).toEqual([start, end]);
});

test.each([
  [plan('0 */12 * * *'), '2024-10-02', 'Give one of "2024-10-02 00:00", "2024-10-02 12:00".'],
  [plan('* * * * *'), '2024-10-02', '"2024-10-02 00:23" and more.'],
  [plan('@hourly'), '2024-11-03 01:00', '"2024-11-03 01:00-04:00", "2024-11-03 01:00-05:00"'],
  [daily, '2024-10-02 02:00', 'The nearest are 2024-10-02 01:30 and 2024-10-03 01:30'],
  [plan('@weekly'), '2024-10-02', 'The nearest is 2024-10-06 ('],
  [daily, '2024-09-30', 'before the start of DAG "d". Its first logical date is 2024-10-01 01:30.'],
  [ended, '2024-10-06', 'after the end of DAG "d". Its last logical date is 2024-10-05 01:30.'],
  [plan('@yearly'), 'latest', 'no finished interval yet'],
])('case %#: $1 is refused', (timing, date, message) => {
  expect(() => pickRun(timing, date, now)).toThrow(message);
});
