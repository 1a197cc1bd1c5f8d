import fc from 'fast-check';
import { Duration } from 'luxon';
import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../../src/timetable/duration.js';

test.each([
  '90m',
  '1h30m',
  ' 1H 30m ',
  '90 MIN',
  '90 Minutes',
  '1.5 hours',
  '1 hour, 30 minutes',
  '1 hr and 30 mins',
  '5400s',
  'PT1H30M',
  'pt1,5h',
  Duration.fromObject({ months: 0, hours: 1, minutes: 30 }),
])('%s is an hour and a half', (input) => {
  expect(parseDuration(input)).toBe(5_400_000);
});

test.each([
  ['90', /no unit/],
  ['1h30', /not a duration/],
  ['1:30', /not a duration/],
  ['', /not a duration/],
  ['P', /not a duration/],
  ['-5m', /negative/],
  ['5 fortnights', /unknown unit/],
  ['2 months', /differ in length/],
  ['1M', /ambiguous.*'1m'/],
  [' 1H 30 M ', /ambiguous/],
  ['1.5M2d', /ambiguous/],
  ['P1M', /differ in length/],
  [Duration.fromObject({ years: 1 }), /differ in length/],
  ['99999999999d', /100 years/],
])('%s is refused', (input, message) => {
  expect(() => parseDuration(input)).toThrow(message);
});

test('a formatted duration reads back', () => {
  expect([0, 5_400_000, 172_800_000].map(formatDuration)).toEqual(['0s', '1h30m', '2d']);
  fc.assert(
    fc.property(fc.nat(), (ms) => parseDuration(formatDuration(ms)) === ms),
    { seed: 4 },
  );
});
