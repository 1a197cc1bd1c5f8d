import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDate, parseDate } from '../../src/timetable/date.js';
import { parseZone } from '../../src/timetable/zone-names.js';
import { CLOCK_CHANGES, cronRule } from './cases.js';

const NEW_YORK = 'America/New_York';
const day = (start, end) => ({ kind: 'day', start: Date.parse(start), end: Date.parse(end) });
const instants = (...times) => ({ kind: 'instants', times: times.map(Date.parse) });

test.each([
  '2024-10-01',
  ' 2024/10/01\r\n',
  '2024-10-1',
  '2024.10.01',
  '20241001',
  '1 Oct 2024',
  '01-OCT-2024',
  'October 1st, 2024',
])('%j is a day', (text) => {
  expect(parseDate(text, NEW_YORK)).toEqual(day('2024-10-01T04:00Z', '2024-10-02T04:00Z'));
});

test.each([
  '2024-10-01 14:00',
  '2024-10-01  14:00:00',
  '2024-10-01t18:00z',
  '2024-10-01T18:00:00.000Z',
  '2024-10-01 18:00 UTC',
  '2024-10-01T23:30+05:30',
  '2024-10-01 11:00 -0700',
  '20241001T180000Z',
  '1 Oct 2024, 2pm',
  new Date('2024-10-01T18:00Z'),
])('%j is an instant', (text) => {
  expect(parseDate(text, NEW_YORK)).toEqual(instants('2024-10-01T18:00Z'));
});

test('at clock changes', () => {
  expect(parseDate('2024-11-03', NEW_YORK)).toEqual(day('2024-11-03T04:00Z', '2024-11-04T05:00Z'));
  expect(parseDate('2024-11-03 01:30', NEW_YORK)).toEqual(instants('2024-11-03T05:30Z', '2024-11-03T06:30Z'));
  expect(parseDate('2024-03-10 02:30', NEW_YORK)).toEqual(instants('2024-03-10T07:30Z'));
  expect(parseDate('2018-11-04', 'America/Sao_Paulo')).toEqual(day('2018-11-04T03:00Z', '2018-11-05T02:00Z'));
});

test.each([
  ['01/10/2024', /ambiguous/],
  ['1.10.24', /ambiguous/],
  ['2023-02-29', /not a day of the calendar/],
  ['2024-13-01', /not a day of the calendar/],
  ['1 Foo 2024', /not a day of the calendar/],
  ['2024-10-01 25:00', /no such time/],
  ['2024-10', /not a date/],
  ['2024-10-01-02', /not a date/],
  ['2024-10-01 02:00 IST', /not a date/],
  ['', /not a date/],
  [new Date(NaN), /not a date/],
])('%j is refused', (text, message) => {
  expect(() => parseDate(text, 'UTC')).toThrow(message);
});

test('a formatted date reads back as that time alone', () => {
  const since = fc.oneof(
    fc.integer({ min: -96, max: 96 }).map((n) => n * 900_000),
    fc.integer({ min: 0, max: 1e8 }),
  );
  const property = fc.property(fc.constantFrom(...CLOCK_CHANGES), since, ([zone, date], offset) => {
    const time = Date.parse(date) + offset;
    expect(parseDate(formatDate(time, zone), zone)).toEqual({ kind: 'instants', times: [time] });
  });
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

test('midnight is a bare day only where that names one run', () => {
  const rules = [cronRule('@daily'), cronRule('@hourly'), undefined];
  expect(rules.map((rule) => formatDate(Date.parse('2024-10-01'), 'UTC', rule))).toEqual([
    '2024-10-01',
    '2024-10-01 00:00',
    '2024-10-01 00:00',
  ]);
});

test.each([
  ['utc', 'UTC'],
  ['Etc/UTC', 'UTC'],
  ['america/new york', NEW_YORK],
  ['US/Eastern', NEW_YORK],
  ['ASIA/HO_CHI_MINH', 'Asia/Ho_Chi_Minh'],
  ['africa/dar_es_salaam', 'Africa/Dar_es_Salaam'],
])('the zone %s is %s', (typed, name) => {
  expect(parseZone(typed)).toBe(name);
});
