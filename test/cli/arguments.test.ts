import { expect, test } from 'vitest';
import { dateOrRange, joinDates, json, namedJson, wholeNumber } from '../../src/cli/arguments.js';

test.each([
  [
    ['status', 'a', '2024-10-01', '02:00'],
    ['status', 'a', '2024-10-01 02:00'],
  ],
  [
    ['logs', 'a', '2024-11-03', '1:30-05:00', 'load'],
    ['logs', 'a', '2024-11-03 1:30-05:00', 'load'],
  ],
  [
    ['--from=2024-10-01', '02:00:30', '--to', '2024-10-02'],
    ['--from=2024-10-01 02:00:30', '--to', '2024-10-02'],
  ],
  [
    ['why', 'a', '2024-10-01', '0200'],
    ['why', 'a', '2024-10-01', '0200'],
  ],
  [
    ['why', 'a', '2024-10-01', 'at[02:00]'],
    ['why', 'a', '2024-10-01', 'at[02:00]'],
  ],
])('reads %j as %j', (typed, words) => expect(joinDates(typed)).toEqual(words));

test.each(['0', '-1', '1.5', '1e3', '0x10', '', 'ten', '101'])('refuses "%s" as a count up to 100', (text) => {
  expect(() => wholeNumber(1, 100)(text)).toThrow('from 1 to 100');
});

test('keeps any input name as text, and refuses one given twice', () => {
  expect(JSON.stringify(namedJson('__proto__={"a":"b=c"}', namedJson(' n = 1')))).toBe(
    '{"n":1,"__proto__":{"a":"b=c"}}',
  );
  expect(() => namedJson('n=2', { n: 1 })).toThrow('given twice');
  expect(() => namedJson('n')).toThrow('NAME=JSON');
});

test('reads JSON as editors save it, and refuses only a number that would be rounded', () => {
  expect(json('\uFEFF{"a": "\\" 9007199254740993", "b": [9007199254740991, 0.12345678901234567890]}\r\n')).toEqual({
    a: '" 9007199254740993',
    b: [9007199254740991, 0.12345678901234568],
  });
  expect(() => json('[-9007199254740993]')).toThrow('-9007199254740993 has too many digits');
});

test('takes one date or a whole range', () => {
  expect(dateOrRange('latest', {})).toBe('latest');
  expect(dateOrRange(undefined, { from: 'a', to: 'b' })).toEqual({ from: 'a', to: 'b' });
  expect(() => dateOrRange('latest', { from: 'a' })).toThrow('either one DATE');
  expect(() => dateOrRange(undefined, { to: 'b' })).toThrow('either one DATE');
});
