import { expect, test } from 'vitest';
import { describeRule, intervalAt, intervalsFrom, latestFinished } from '../../src/timetable/intervals.js';
import { casesOf, cronRule, iso } from './cases.js';

const pair = ({ start, end }) => [iso(start), iso(end)];

function first(count, bounded, from = -Infinity) {
  const pairs = [];
  for (const interval of intervalsFrom(bounded, from)) if (pairs.push(pair(interval)) === count) break;
  return pairs;
}

test.each(casesOf('intervals'))('intervals: $name', ({ cron, timezone, start, end, intervals }) => {
  const bounded = {
    schedule: cronRule(cron, timezone),
    start: Date.parse(start),
    end: end ? Date.parse(end) : undefined,
  };
  expect(first(end ? Infinity : intervals.length, bounded)).toEqual(intervals);
});

test.each(casesOf('no-catchup'))('without catchup: $name', (given) => {
  const schedule = cronRule(given.cron, given.timezone);
  const latest = latestFinished(schedule, Date.parse(given.now));
  expect(pair(latest)).toEqual(given.manual);
  expect(first(1, { schedule, start: Date.parse(given.start) }, latest.start)).toEqual([given.first]);
});

test('an excepted day, read in the zone, joins the interval before it', () => {
  const schedule = cronRule('@daily', 'Asia/Tokyo', ['2024-12-25']);
  expect(first(2, { schedule, start: Date.parse('2024-12-23T15:00Z') })).toEqual([
    ['2024-12-23T15:00:00Z', '2024-12-25T15:00:00Z'],
    ['2024-12-25T15:00:00Z', '2024-12-26T15:00:00Z'],
  ]);
  expect(describeRule(schedule)).toBe('0 0 * * * except 2024-12-25');
});

test('at gives empty intervals, finished from their tick on', () => {
  const rule = { ...cronRule('0 9 * * *'), kind: 'at' } as const;
  const nine = Date.parse('2024-10-01T09:00Z');
  expect(intervalAt(rule, nine)).toEqual({ start: nine, end: nine });
  expect(latestFinished(rule, nine)).toEqual({ start: nine, end: nine });
  expect(iso(latestFinished(rule, nine - 1).start)).toBe('2024-09-30T09:00:00Z');
});

test('every counts from its origin', () => {
  const origin = Date.parse('2024-10-01T00:10Z');
  const schedule = { kind: 'every', every: 90 * 60_000, origin } as const;
  expect(first(1, { schedule, start: origin }, origin + 1)).toEqual([['2024-10-01T01:40:00Z', '2024-10-01T03:10:00Z']]);
  expect(describeRule(schedule)).toBe('every 1h30m');
});
