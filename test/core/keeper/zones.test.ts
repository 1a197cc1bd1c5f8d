// A DAG's dates when zone data changes. Until 2025a, the IANA database had Paraguay on UTC-4 in every winter to come.
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { withOffsets } from '../../../src/client/deploy/offsets.js';
import { resolveDate } from '../../../src/client/read/dates.js';
import { createLedger } from '../../../src/core/keeper/deploy.js';
import { openKeeper, successorOf, takeSignal } from '../../../src/core/keeper/inbox.js';
import { memoOf, packLedger } from '../../../src/core/keeper/memo.js';
import { migrateLedger } from '../../../src/core/keeper/migrate.js';
import { timingAsWritten } from '../../../src/define/compile/timing.js';
import { at as atTicks, every } from '../../../src/index.js';
import { REQUEST_SIGNAL } from '../../../src/protocol/requests.js';
import { toDateTime } from '../../../src/timetable/date-time.js';
import { formatDate } from '../../../src/timetable/date.js';
import { areOffsets, decodeOffsets, encodeOffsets, HISTORY } from '../../../src/timetable/offsets.js';
import { pinOffsets } from '../../../src/timetable/pin.js';
import { processOffsets, processSource } from '../../../src/timetable/process-zones.js';
import { at, DAY, deploymentOf, HOUR, World } from './world.js';

const timezone = 'America/Asuncion';
/** As Node 22.21 with ICU 75 gives them, from zone data 2024a. */
const OLD =
  '-aog -jy93zk,-b40 ldwofk,-8c0 s4vw0,-b40 s6w40,-8c0,e,7 7tek0,-b40,3,7 1lx6o0,-b40,d,7 5ieo40,-8c0 hp1c0,-8c0 ' +
  'j16o0,-8c0 7k580,-b40 b7s40,-8c0 93p80,-b40 9gtg0,-8c0,3,7 7nuk0,-b40,2,1 11peo0,-b40 b9ms0,-8c0,6,5 776k0,-b40,2,0 ' +
  '1262o0,-b40,3,3 1lz1c0,-b40,3,3 7kas0,-8c0,2,0 13yw00,-8c0,6,2 7k580,-b40,5,5 2nf6o0,-b40,3,3 905g0,-8c0,2j,2 ' +
  '1ag580,-b40,2g,2';
const NEW = processOffsets(timezone);
const daily = { schedule: '@daily', timezone, start: '2025-03-20', catchup: true };

afterEach(() => vi.restoreAllMocks());

function deployedWith(offsets, options, now, zoneData?) {
  const deployment = deploymentOf(options, now);
  return { ...deployment, plan: pinOffsets({ ...deployment.plan, offsets, zoneData }) };
}

function worldWith(offsets, options, now) {
  return new World(now, options, { ledger: createLedger(deployedWith(offsets, options, at(now), '2024a')) });
}

/** As `tempodag deploy` does it, in this process. */
function deployAgain(world, now = world.now) {
  const deployment = deploymentOf(world.options, now);
  return { ...deployment, plan: withOffsets(deployment.plan, world.ledger.dag, now) };
}

const daysSeenByTasks = (world) => world.passes.map(({ run }) => toDateTime(run.logicalDate, run).toISODate());
const daysFrom = (first, count) =>
  Array.from({ length: count }, (_, day) => new Date(at(first) + day * DAY).toISOString().slice(0, 10));

test('this process has zone data of 2025a or later', () => {
  expect(NEW).not.toBe(OLD);
});

test('under newer data the past stays as it ran, the future follows the clocks, and each day runs once', () => {
  const world = worldWith(OLD, daily, '2025-03-21T12:00');
  world.until('2025-04-01T12:00');
  const before = world.runs;
  expect(world.ran.at(-1)).toBe('2025-03-31T04:00..2025-04-01T04:00');

  world.tell({ type: 'deploy', deployment: deployAgain(world) });
  world.until('2025-04-05T12:00');

  const dates = (runs) => runs.map(({ runId, interval }) => ({ runId, interval }));
  expect(dates(world.runs.slice(0, before.length))).toEqual(dates(before));
  expect(world.ran.slice(before.length, before.length + 2)).toEqual([
    '2025-04-01T04:00..2025-04-02T03:00',
    '2025-04-02T03:00..2025-04-03T03:00',
  ]);
  expect(daysSeenByTasks(world)).toEqual(daysFrom('2025-03-20', 16));
  expect(world.gaps).toEqual([]);
  for (const run of world.runs) {
    const shown = formatDate(Date.parse(run.logicalDate), run);
    expect(shown).toMatch(/ 00:00$/);
    expect(resolveDate(world.ledger, shown, 'existing').from).toBe(Date.parse(run.logicalDate));
  }
  expect(world.ledger.rules).toHaveLength(1);
});

test('a context keeps the name of its zone wherever the process agrees with the keeper', () => {
  const zoned = { timezone, offsets: OLD };
  expect(toDateTime(at('2025-01-10T03:00'), zoned).zoneName).toBe(timezone);
  expect(toDateTime(at('2025-06-10T04:00'), zoned).toISO()).toBe('2025-06-10T00:00:00.000-04:00');
});

test('each day runs once, whichever way the offsets change, and whenever the keeper hears of it', () => {
  const moment = fc.record({
    near: fc.constantFrom('2025-03-23T03:00', '2025-06-01T03:00', '2025-10-05T03:00'),
    minutes: fc.integer({ min: -40, max: 40 }).map((steps) => steps * 5),
    tables: fc.constantFrom([OLD, NEW], [NEW, OLD]),
    schedule: fc.constantFrom('0 0 * * *', '30 23 * * *', '0 1 * * *', atTicks('0 0 * * *'), atTicks('30 23 * * *')),
    lateBy: fc.constantFrom(0, HOUR / 2, DAY),
  });
  const property = fc.property(moment, ({ near, minutes, tables: [first, second], schedule, lateBy }) => {
    const start = new Date(at(near) - 4 * DAY).toISOString().slice(0, 10);
    const world = worldWith(first, { ...daily, schedule, start }, start);
    world.until(at(near) + minutes * 60_000);
    const deployment = deployedWith(second, world.options, world.now);
    deployment.plan = pinOffsets(deployment.plan, world.ledger.dag, world.now);
    world.until(world.now + lateBy);
    world.tell({ type: 'deploy', deployment });
    world.until(at(near) + 4 * DAY);

    // A tick that a gap moves past midnight shows as the next day, so days are told by the hours between ticks.
    const dates = world.passes.map(({ run }) => run.logicalDate);
    const hours = dates.slice(1).map((date, index) => (date - dates[index]) / HOUR);
    expect(hours.filter((length) => length < 23 || length > 25)).toEqual([]);
    expect(dates.length).toBeGreaterThanOrEqual(6);
    expect(world.runs.map(({ logicalDate }) => Date.parse(logicalDate))).toEqual(dates);
  });
  fc.assert(property, { seed: 2025, numRuns: Number(process.env.FUZZ_RUNS ?? 120) });
});

describe('deploying again', () => {
  test('changes nothing once the new data is in, on that day or any later', () => {
    const world = worldWith(OLD, daily, '2025-04-01T12:00');
    world.tell({ type: 'deploy', deployment: deployAgain(world) });
    for (const later of [1000, HOUR, DAY, 400 * DAY]) {
      expect(deployAgain(world, world.now + later).plan.offsets).toBe(world.ledger.dag.offsets);
    }
  });

  test('from a Node with older data keeps the newer offsets', () => {
    const { plan } = deployedWith(OLD, daily, 0, '9999a');
    expect(withOffsets(deploymentOf(daily, 0).plan, plan, at('2025-01-01'))).toEqual(plan);
  });

  test('keeps a start that has passed where it was, and the version whatever the data', () => {
    const options = { ...daily, schedule: every('1d'), start: '2025-06-01', end: '2025-08-01' };
    const [old, compiled] = [deployedWith(OLD, options, 0).plan, deploymentOf(options, 0).plan];
    expect(old.start - compiled.start).toBe(HOUR);
    expect(timingAsWritten(old)).toEqual(timingAsWritten(compiled));
    expect(withOffsets(compiled, old, at('2025-07-01'))).toMatchObject({
      schedule: old.schedule,
      start: old.start,
      end: compiled.end,
    });
  });
});

test('a keeper asks the process for no offset', () => {
  const options = { ...daily, timezone: 'America/Nowhere', deadline: '1h' };
  const { plan, ...rest } = deploymentOf({ ...options, timezone }, at('2025-03-21'));
  const renamed = { ...plan, timezone: options.timezone, schedule: { ...plan.schedule, timezone: options.timezone } };
  const ledger = createLedger({ ...rest, plan: pinOffsets({ ...renamed, offsets: OLD }) });
  const world = new World('2025-03-21', daily, { ledger });
  const asked = vi.spyOn(Intl, 'DateTimeFormat');
  world.until('2025-03-26T12:00');
  expect([world.fire(at('2025-03-26T04:00')), world.fire(at('2025-03-23T03:00'))]).toEqual(['backfill', 'backfill']);
  expect(() => world.trigger('2025-03-27T04:00')).toThrow('2025-03-27');
  expect(world.runs).toHaveLength(6);
  expect(asked).not.toHaveBeenCalled();
});

test('a memo holds the offsets twice at most, however often the schedule was edited', () => {
  const world = new World('2025-03-21', { ...daily, timezone: 'Africa/Casablanca' });
  for (let hour = 1; hour < 20; hour++) world.deploy({ schedule: `0 ${hour} * * *` });
  const { offsets } = world.ledger.dag;
  expect(world.ledger.rules.map((rule) => rule.offsets)).toEqual(Array(20).fill(offsets));
  expect(JSON.stringify(memoOf(world.ledger)).split(offsets)).toHaveLength(3);
});

test.each(['America/New_York', 'Africa/Casablanca', 'Africa/Cairo', 'Pacific/Apia', 'Etc/GMT+5'])(
  'the offsets of %s are short, and read back whole, for ever',
  (zone) => {
    const offsets = processOffsets(zone);
    expect(areOffsets(offsets) && offsets.length < 2000).toBe(true);
    for (const [from, to] of [HISTORY, [at('2100-06-01'), at('2130-01-01')]]) {
      expect(decodeOffsets(offsets)(from, to)).toEqual(processSource(zone)(from, to));
    }
  },
);

describe('what release 1 stored', () => {
  const bare = (value) => JSON.parse(JSON.stringify(value, (key, part) => (key === 'offsets' ? undefined : part)));
  const format1 = (options, deployedAt) => {
    const deployment = deploymentOf(options, deployedAt);
    return { ...deployment, format: 1, plan: { ...deployment.plan, format: 1, local: undefined } };
  };
  const world = new World('2025-03-21', { ...daily, timezone: 'Europe/Paris' });
  world.until('2025-03-24');
  world.deploy({ timezone });
  world.until('2025-03-28');
  const ledger = { ...bare(packLedger(world.ledger)), format: 1 };
  const opened = () => openKeeper({ ledger, deployment: format1(world.options, world.now), answers: [] }, world.now);

  test('is given offsets once, and continues as new with them', () => {
    const keeper = opened();
    expect(keeper.hasAskedProcess).toBe(true);
    expect(keeper.ledger.rules).toEqual(world.ledger.rules);
    expect(keeper.deployment.plan.offsets).toBe(NEW);
    const next = openKeeper(JSON.parse(JSON.stringify(successorOf(keeper))), world.now);
    expect(next).toMatchObject({ hasAskedProcess: false, ledger: { rules: world.ledger.rules } });
  });

  test('opens though a damaged entry spans 100,000 years', () => {
    const rows = ledger.intervals.rows.map((row) => (row[3] < 0 ? row : row.with(1, 8.6e15 / 2)));
    const damaged = { ...ledger, intervals: { ...ledger.intervals, rows } };
    expect(migrateLedger(damaged).dag.offsets).toBe(NEW);
  });

  const untilThen = (zone, time) => encodeOffsets(decodeOffsets(processOffsets(zone))(HISTORY[0], at(time)));

  test.each([
    ['kept up summer time', timezone, OLD, '2025-03-20'],
    ['lacked a change of offset', 'Asia/Almaty', untilThen('Asia/Almaty', '2024-01-01'), '2024-02-25'],
    ['lacked summer time', 'Africa/Cairo', untilThen('Africa/Cairo', '2023-01-01'), '2023-04-22'],
  ])('keeps its dates if it ran under data that %s', (_, zone, offsets, start) => {
    const options = { ...daily, timezone: zone, start };
    const earlier = worldWith(offsets, options, start);
    earlier.until(at(start) + 10.5 * DAY);
    const stored = { ...bare(packLedger(earlier.ledger)), format: 1 };
    const { ledger } = openKeeper({ ledger: stored, deployment: format1(options, 0), answers: [] }, earlier.now);
    const later = new World(earlier.now, options, { ledger, passes: earlier.passes });
    expect(later.runs).toEqual(earlier.runs);

    later.tell({ type: 'deploy', deployment: deployAgain(later) });
    later.until(later.now + 3 * DAY);
    expect(daysSeenByTasks(later)).toEqual(daysFrom(start, 13));
    const { logicalDate } = later.passes.at(-1).run;
    expect(formatDate(logicalDate, zone)).toMatch(/ 00:00$/);
  });

  test.each([
    [timezone, false],
    ['Asia/Tokyo', true],
  ])('a deploy of its client in %s needs the process: %s', (zone, asks) => {
    const keeper = openKeeper(successorOf(opened()), world.now);
    const request = { type: 'deploy', deployment: format1({ ...daily, timezone: zone, delay: '1h' }, world.now) };
    request.deployment.plan.version = 'another';
    takeSignal(keeper, { name: REQUEST_SIGNAL, payload: { id: 'a', request } }, world.now);
    expect(keeper.ledger.dag).toMatchObject({ version: 'another', offsets: processOffsets(zone) });
    expect(keeper.hasAskedProcess).toBe(asks);
  });
});
