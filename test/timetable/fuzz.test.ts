// Whatever is typed, a parser gives a sound result or a refusal.
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TempodagError } from '../../src/base/errors.js';
import { findInstance } from '../../src/core/run/names.js';
import { each } from '../../src/index.js';
import { parseCron, splitCronZone } from '../../src/timetable/cron.js';
import { formatDate, parseDate } from '../../src/timetable/date.js';
import { formatDuration, parseDuration } from '../../src/timetable/duration.js';
import { pinOffsets } from '../../src/timetable/pin.js';
import { ticksOf } from '../../src/timetable/ticks.js';
import { LONGEST_TEXT } from '../../src/timetable/typed.js';
import { parseZone } from '../../src/timetable/zone-names.js';
import { drive, step } from '../core/run/driver.js';

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 14), numRuns: Number(process.env.FUZZ_RUNS ?? 1500) };
const ZONE = pinOffsets({ id: 'd', timezone: 'Australia/Lord_Howe' });

/** Real spellings with a few pieces put in, replaced or taken out; those pieces in any order; and any text at all. */
function texts(samples: string[], pieces: string[]) {
  const piece = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...pieces, ' ', '\t', '\n', '\u00a0', '\0', '\ud83d') },
    { weight: 3, arbitrary: fc.nat(70).map(String) },
    fc.string({ unit: 'binary', maxLength: 2 }),
    fc.constantFrom('9'.repeat(400), 'constructor', '__proto__'),
  );
  const edits = fc.array(fc.tuple(fc.nat(40), fc.nat(2), fc.option(piece, { nil: '' })), { maxLength: 3 });
  const edited = fc
    .tuple(fc.constantFrom(...samples), edits)
    .map(([sample, all]) =>
      all.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), sample),
    );
  const soup = fc.array(piece).map((parts) => parts.join(''));
  return fc.oneof({ weight: 4, arbitrary: edited }, soup, fc.string({ unit: 'binary' }));
}

/** Gives the result, or nothing after a refusal that has a cause and a fix. */
function attempt(parse, text) {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TempodagError)) throw error;
    expect(error.message).toMatch(/\. \S/);
    if (!/undefined|NaN|Infinity/i.test(String(text))) expect(error.message).not.toMatch(/undefined|NaN|Infinity/);
  }
}

function fuzz(inputs, parse, check) {
  let accepted = 0;
  const property = fc.property(inputs, (input) => {
    const result = attempt(parse, input);
    if (result === undefined) return;
    accepted++;
    check(result, input);
  });
  fc.assert(property, RUNS);
  expect(accepted).toBeGreaterThan(RUNS.numRuns / 20);
}

test('a cron that is accepted ticks both ways, and reads back from its own text', () => {
  const samples = ['0 6 * * *', '*/15 22-3 L * 5L', '0 0 29 2 1#5', '0 0 LW * ?', '5 4 1W,L-3 jan-mar sun', '@daily'];
  const pieces = [...'*/-,#LW?@=', 'MON', 'dec', 'CRON_TZ=', '@every'];
  const parse = (text) => parseCron(splitCronZone(text).expression);
  fuzz(texts([...samples, '0 0 6 * * *', 'TZ=CET 0 6 * * *'], pieces), parse, (cron) => {
    expect(parseCron(cron.text)).toEqual(cron);
    const ticks = ticksOf({ kind: 'cron', cron: cron.text, timezone: ZONE.timezone, offsets: ZONE.offsets });
    const next = ticks.after(Date.UTC(2024, 9, 5));
    expect(ticks.after(ticks.before(next))).toBe(next);
  });
});

test('a date that is accepted reads back from how it is shown', () => {
  const samples = ['2024-10-06', '2024-04-07 01:45', '2024-10-01T02:00:00.5+05:30', '1 Oct 2024, 2pm', '99991231 23'];
  const pieces = [...'-/.:,+TZ_', 'am', 'utc', 'oct', 'st', 'latest', '0000', '9999'];
  const inputs = fc.oneof({ weight: 9, arbitrary: texts([...samples, '0100-01-01 00:00'], pieces) }, fc.date());
  fuzz(
    inputs,
    (input) => parseDate(input, ZONE),
    (date) => {
      if (date.kind === 'day') expect(date.end).toBeGreaterThan(date.start);
      if (date.kind === 'instants') expect(date.times.length).toBeGreaterThan(0);
      for (const time of date.times ?? []) expect(parseDate(formatDate(time, ZONE), ZONE).times).toEqual([time]);
    },
  );
});

test('a duration that is accepted is whole milliseconds, and reads back from how it is shown', () => {
  const pieces = [...'.,-+PTMmshdwye', 'ms', 'and', 'hours', 'month'];
  fuzz(texts(['90s', '1h30m', '2 hours, 5 min', 'P1DT1,5H', '.5d', '0'], pieces), parseDuration, (length) => {
    expect(Number.isSafeInteger(length) && length >= 0).toBe(true);
    expect(parseDuration(formatDuration(length))).toBe(length);
  });
});

test('a zone that is accepted has offsets, and its name reads back', () => {
  fuzz(texts(['CET', 'europe/paris', 'Etc/GMT+5', 'utc'], [...'/_+-', 'GMT', 'US']), parseZone, (name) => {
    expect(parseZone(name)).toBe(name);
    expect(formatDate(Date.UTC(2024, 5, 15), name)).toMatch(/^2024-06-1[45]/);
  });
});

const KEYS = ['a', 'Mu\u0308ller.csv', 'x[1]', ']', ' b ', '0', 'line\nend', '\u212b', '\u00c5'];
const { run } = await drive([step('load', { inputs: { file: each(KEYS, { key: (name) => name }) } })]);

test('a name that is accepted is the task, or an item that looks like what was typed', () => {
  const fold = (text) => text.normalize().trim();
  fuzz(
    texts(['load', ...KEYS.map((key) => `load[${key}]`)], [...'[]', '\u0308', '\u00fc', 'load']),
    (name) => findInstance(run, name),
    ({ item }, name) => {
      const typed = name.slice(name.indexOf('[') + 1, name.lastIndexOf(']'));
      if (name.includes('[')) expect(fold(KEYS[item])).toBe(fold(typed));
      else expect(name.trim()).toBe('load');
    },
  );
});

test('work is bounded: a text past the limit is refused, and no shape of text makes a parser go back over it', () => {
  const parsers = [parseCron, (text) => parseDate(text, ZONE), parseDuration, parseZone];
  for (const parse of parsers) expect(() => parse('1'.repeat(LONGEST_TEXT + 1))).toThrow('is too long to be');

  const all = [...parsers, splitCronZone, (name) => findInstance(run, name)];
  function feed() {
    for (const unit of ['1', ' ', '1,', '1.', '1 ', 'L', '[', ']', 'a/', '"', '1m']) {
      for (const length of [LONGEST_TEXT - 20, 500_000]) {
        const filler = unit.repeat(length / unit.length);
        for (const text of [`${filler}!`, `0 0 * * ${filler}!`, `1${filler}M!`, `TZ${filler}!`, `load[${filler}!`]) {
          for (const parse of all) attempt(parse, text);
        }
      }
    }
  }
  // It only ends a hang. Going back over half a million characters from each of them would take hours.
  runInNewContext('feed()', { feed }, { timeout: 120_000 });
});
