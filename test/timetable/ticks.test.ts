import fc from 'fast-check';
import { DateTime, IANAZone } from 'luxon';
import { expect, test } from 'vitest';
import { parseCron } from '../../src/timetable/cron.js';
import { ticksOf } from '../../src/timetable/ticks.js';
import { DAY, MINUTE } from '../../src/timetable/units.js';
import { CLOCK_CHANGES, cronRule, iso, ticksIn } from './cases.js';

const cron = fc
  .tuple(
    fc.constantFrom('0', '30', '15,45', '*/20', '59'),
    fc.constantFrom('*', '0', '1', '2', '23', '*/2', '22-3', '0-22'),
    fc.constantFrom('* * *', '* * *', '* * 0', '* * 5,6', '1-15 * 6', 'L * *', '* * L0'),
  )
  .map((fields) => fields.join(' '));

/** The rules of clock changes, applied with Luxon one wall time after another. */
function slowTicks(text, zone, from, to) {
  const { minutes, hours, patterns } = parseCron(text);
  const offset = (time) => IANAZone.create(zone).offset(time) * MINUTE;
  const offsets = [offset(from), offset(to)];
  const ticks = new Set<number>();
  for (
    let day = DateTime.fromMillis(from - DAY, { zone: 'UTC' }).startOf('day');
    +day < to + DAY;
    day = day.plus({ days: 1 })
  ) {
    const dated = (days) => days.includes(day.day) || days.includes(day.day - day.daysInMonth - 1);
    if (
      !patterns.some(
        ({ days, weekdays }) => (!days || dated(days)) && (!weekdays || weekdays.includes(day.weekday % 7)),
      )
    )
      continue;
    for (const wall of hours.flatMap((hour) => minutes.map((minute) => +day + (hour * 60 + minute) * MINUTE))) {
      const real = offsets.map((o) => wall - o).filter((time) => time + offset(time) === wall);
      for (const tick of hours.length === 24 ? real : [real.at(-1) ?? wall - offsets[0]]) ticks.add(tick);
    }
  }
  return [...ticks].filter((tick) => tick >= from && tick < to).sort((a, b) => a - b);
}

test('around clock changes, ticks follow the rules, and after, before and count agree', () => {
  const moment = fc.integer({ min: 0, max: 4 * DAY });
  const property = fc.property(cron, fc.constantFrom(...CLOCK_CHANGES), moment, (text, [zone, day], probe) => {
    const rule = cronRule(text, zone);
    const [ticks, from, to] = [ticksOf(rule), Date.parse(day) - 2 * DAY, Date.parse(day) + 2 * DAY];
    const found = ticksIn(rule, from, to);
    expect(found.map(iso)).toEqual(slowTicks(text, zone, from, to).map(iso));
    expect(found.map((tick) => ticks.before(ticks.after(tick)))).toEqual(found);
    expect(ticks.count(from, from + probe)).toBe(found.filter((tick) => tick < from + probe).length);
    expect(ticks.after(ticks.before(from + probe))).toBe(ticks.after(from + probe - 1));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('every: after, before and count agree on both sides of the origin', () => {
  const time = fc.integer({ min: -1e6, max: 1e6 });
  const property = fc.property(fc.integer({ min: 1, max: 500 }), time, time, (seconds, origin, from) => {
    const rule = { kind: 'every', every: seconds * 1000, origin } as const;
    const found = ticksIn(rule, from, from + 600_000);
    expect(ticksOf(rule).count(from, from + 600_000)).toBe(found.length);
    expect(ticksOf(rule).before(from)).toBe(found[0] - rule.every);
    expect(Math.abs((found[0] - origin) % rule.every)).toBe(0);
  });
  fc.assert(property, { seed: 2 });
});

test.each([
  ['20 */4 * * *', 'America/Los_Angeles', '2023-03-12T05:00Z', ['2023-03-12T08:20:00Z', '2023-03-12T11:20:00Z']],
  [
    '0 9 * * *',
    'Pacific/Apia',
    '2011-12-29T00:00Z',
    ['2011-12-29T19:00:00Z', '2011-12-30T19:00:00Z', '2011-12-31T19:00:00Z'],
  ],
  ['0 0 29 2 *', 'Europe/Zurich', '2096-03-01T00:00Z', ['2104-02-28T23:00:00Z']],
  ['0 0 * feb Monday#5', 'UTC', '2016-03-01T00:00Z', ['2044-02-29T00:00:00Z']],
  ['0 0 ? * 5L', 'UTC', '1969-12-01T00:00Z', ['1969-12-26T00:00:00Z', '1970-01-30T00:00:00Z']],
])('%s in %s after %s', (text, zone, from, expected) => {
  expect(ticksIn(cronRule(text, zone), Date.parse(from), Date.parse(expected.at(-1)) + 1).map(iso)).toEqual(expected);
});

test('ten years of minutes are counted through twenty clock changes', () => {
  const [from, to] = [Date.parse('2015-01-01'), Date.parse('2025-01-01')];
  expect(ticksOf(cronRule('* * * * *', 'America/New_York')).count(from, to)).toBe((to - from) / MINUTE);
  expect(ticksOf(cronRule('30 2 * * *', 'America/New_York')).count(from, to)).toBe((to - from) / DAY);
});
