import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { dag, each, previous, task, waitFor } from '../../../src/index.js';
import { graphOf, simulate } from '../../../src/testing/index.js';
import { day, stage } from './stage.js';

const count = (lines: string[], pattern: RegExp) => lines.filter((line) => pattern.test(line)).length;

describe('restate', () => {
  test('runs each hour again at each offset, and repairs each reader once for an offset', async () => {
    const { step, hourly, daily, simulate, since } = stage();
    const ingest = hourly('ingest', step('load'), { restate: ['1d', '60h'], end: day(2) });
    const model = daily('model', step('sum', { after: [waitFor({ dag: ingest })] }), { end: day(2) });
    const close = daily('close', step('total', { after: [waitFor({ dag: model }), waitFor({ dag: ingest })] }), {
      schedule: '0 0 1,3 * *',
      end: day(1),
    });
    const system = await simulate([ingest, model, close], day(2));
    await system.advance('12h');
    expect(system.flags()).toEqual(['close 10-01 undefined', 'model 10-02 undefined']);
    await system.advance('4d');
    const ran = [...system.first, ...since()];
    expect([count(ran, /^ingest.*restate/), count(ran, /^model.*repair/), count(ran, /^close.*repair/)]).toEqual([
      96, 4, 2,
    ]);
    expect(system.stale()).toEqual([]);
  });

  test('that finds nothing new repairs nothing, and flags nothing', async () => {
    const { step, daily, simulate, since } = stage();
    const load = step('load', {}, ({ reason, unchanged }) => void (reason === 'restate' && unchanged()));
    const ingest = daily(
      'ingest',
      step('send', { after: [load] }, ({ idempotencyKey }) => idempotencyKey),
      { restate: '1h', end: day(1) },
    );
    const model = daily('model', step('sum', { after: [waitFor({ dag: ingest })] }), { end: day(1) });
    const system = await simulate([ingest, model], day(1));
    await system.advance('2h');
    expect([since(), system.stale()]).toEqual([['ingest.load 10-01 restate'], []]);
  });

  test('makes one pass of those that a pause held back, and leaves marked dates alone', async () => {
    const { step, daily, simulate, since } = stage();
    const system = await simulate([daily('ingest', step('load'), { restate: ['2d', '3d'], end: day(2) })], day(2));
    await system.mark('ingest', day(2), { as: 'success' });
    await system.pause('ingest');
    await system.advance('5d');
    expect(since()).toEqual([]);
    await system.resume('ingest');
    expect(since()).toEqual(['ingest.load 10-01 restate']);
  });
});

describe('previous()', () => {
  async function cursors(options = {}, taskOptions = {}) {
    const { step, daily, simulate, ...rest } = stage();
    const [amounts, broken] = [{}, new Set()];
    const add = step(
      'add',
      { inputs: { last: previous(z.number(), options) }, ...taskOptions },
      ({ inputs, logicalDate }) => {
        if (broken.has(logicalDate.day)) throw new Error('down');
        return (inputs.last ?? 0) + (amounts[logicalDate.day] ?? 1);
      },
    );
    const system = await simulate([daily('sums', add)], day(1));
    const totals = () =>
      system.runs().map(({ logicalDate }) => system.status('sums', new Date(logicalDate)).tasks.add.output);
    return { ...rest, system, amounts, broken, totals };
  }

  test('passes over a failure, and a gap that is filled flags the next date', async () => {
    const { system, broken, totals } = await cursors();
    broken.add(2);
    await system.advance('3d');
    expect(totals()).toEqual([1, undefined, 2, 3]);
    broken.clear();
    await system.rerun('sums', day(2));
    expect(system.flags()).toEqual(['sums 10-03 on_change']);
    await system.rerun('sums', undefined, { stale: true });
    expect([totals(), system.stale()]).toEqual([[1, 2, 3, 4], []]);
  });

  test('takes a failed rerun for a change, since later dates would read past it', async () => {
    const { system, broken } = await cursors();
    await system.advance('2d');
    broken.add(2);
    await system.rerun('sums', day(2));
    expect(system.flags()).toEqual(['sums 10-03 on_change']);
  });

  test('waits for a failure under dependsOnPast', async () => {
    const { system, broken, totals } = await cursors({}, { dependsOnPast: true });
    broken.add(2);
    await system.advance('2d');
    expect(system.runs().map(({ state }) => state)).toEqual(['success', 'failed', 'running']);
    broken.clear();
    await system.rerun('sums', day(2));
    expect(totals()).toEqual([1, 2, 3]);
  });

  test('repairs the later dates in order with onChange, and only if the output differs', async () => {
    const { system, amounts, totals, since } = await cursors({ onChange: 'rerun' });
    await system.advance('3d');
    since();
    await system.backfill('sums', { from: day(2), to: day(2), reprocess: 'all' });
    expect(since()).toHaveLength(1);
    amounts[2] = 10;
    await system.rerun('sums', day(2));
    expect([totals(), since().length]).toEqual([[1, 11, 12, 13], 3]);
  });

  test('takes a backfill in order, and passes over a mark with no output', async () => {
    const { system, amounts, totals } = await cursors();
    await system.pause('sums');
    await system.advance('4d');
    await system.mark('sums', day(2), { as: 'success' });
    amounts[1] = 5;
    await system.backfill('sums', { from: day(3), to: day(5) });
    expect([totals(), system.stale()]).toEqual([[1, 2, 3, 4], []]);
  });

  test('is given to simulate, and checked against its schema', async () => {
    const save = task({
      id: 'save',
      inputs: { last: previous(z.number()) },
      run: ({ inputs }) => inputs.last ?? 'first',
    });
    const sums = dag({ id: 'sums', tasks: [save] });
    expect((await simulate(sums)).tasks.save.output).toBe('first');
    expect((await simulate(sums, { previous: { save: 4 } })).tasks.save.output).toBe(4);
    expect((await simulate(sums, { previous: { save: 'x' } })).tasks.save.error).toMatch(/schema of previous\(\)/);
    await expect(simulate(sums, { previous: { sav: 4 } })).rejects.toThrow(/names the task "sav"/);
  });
});

const run = () => {};
test.each([
  [
    { tasks: [task({ id: 'a', inputs: { one: each([1]), last: previous(z.number()) }, run })] },
    /not for a mapped task/,
  ],
  [
    { tasks: [task({ id: 'save', inputs: { last: previous(z.number(), { task: 'sav' }) }, run })] },
    /Did you mean "save"/,
  ],
  [{ tasks: [waitFor({ dag: 'other', onChange: 'flagg' })] }, /Did you mean "flag"/],
  [{ tasks: [waitFor({ dag: [] })] }, /one DAG or more/],
  [{ tasks: [task({ id: 'a', run })], restate: ['1d'] }, /no time schedule/],
  [{ tasks: [task({ id: 'a', run })], intervalsPerRun: 24 }, /needs intervals to join/],
])('a faulty definition is refused: %#', (options, message) => {
  expect(() => graphOf(dag({ id: 'faulty', ...options }))).toThrow(message);
});
