import { expect, test } from 'vitest';
import { z } from 'zod';
import { asset, dag, onAssets, params, previous, waitFor } from '../../../src/index.js';
import { day, stage } from './stage.js';

/** Hourly for the first days of October, none of which has run. */
async function loaded(options = {}, days = 4) {
  const { step, hourly, daily, simulate, since } = stage();
  const seen = [];
  const state = { fails: false };
  const load = step(
    'load',
    { produces: [asset('rows')], inputs: { given: params(z.object({ rate: z.number().default(1) })) } },
    ({ interval, inputs }) => {
      if (state.fails) throw new Error('down');
      seen.push(
        [interval.start.toFormat('dd HH'), interval.end.diff(interval.start).as('hours'), inputs.given.rate].join(' '),
      );
    },
  );
  const ingest = hourly('ingest', step('check', { after: [load] }), {
    intervalsPerRun: 36,
    end: day(days),
    ...options,
  });
  const model = daily('model', step('sum', { after: [waitFor({ dag: ingest })] }), { end: day(days) });
  const events = dag({
    id: 'events',
    schedule: onAssets([asset('rows')]),
    tasks: [step('count', {}, ({ assetEvents }) => assetEvents.length)],
  });
  const system = await simulate([ingest, model, events], day(10), { from: day(10) });
  const all = { from: day(1), to: day(days), reprocess: 'all' } as const;
  return {
    system,
    state,
    all,
    since: () => since().filter((line) => line.startsWith('model')),
    runs: () => seen.splice(0).sort(),
  };
}

test('a backfill makes wide runs, which meet waits and announce one event each', async () => {
  const { system, all, runs } = await loaded();
  await system.backfill('ingest', all);
  await system.backfill('model', all);
  expect(runs()).toEqual(['01 00 36 1', '02 12 36 1', '04 00 24 1']);
  expect(system.runs('ingest').map(({ state, intervals }) => [state, intervals])).toEqual([
    ['success', 36],
    ['success', 36],
    ['success', 24],
  ]);
  expect(system.status('ingest', `${day(3)} 05:00`).runId).toBe(
    'ingest/2024-10-02T12:00:00.000Z--2024-10-04T00:00:00.000Z',
  );
  expect(system.runs('model').map(({ state }) => state)).toEqual(Array(4).fill('success'));
  const events = system
    .runs('events')
    .map(({ logicalDate }) => system.status('events', new Date(logicalDate)).tasks.count.output);
  expect(events.reduce((a, b) => a + b)).toBe(3);
});

test('one hour is then rerun alone, with the params that it had, and only its day is repaired', async () => {
  const { system, all, runs, since } = await loaded();
  await system.backfill('ingest', { ...all, params: { rate: 2 } });
  await system.backfill('model', all);
  void [runs(), since()];
  await system.rerun('ingest', `${day(2)} 03:00`);
  expect([runs(), since()]).toEqual([['02 03 1 2'], ['model.sum 10-02 repair']]);
  expect(system.runs('ingest').map(({ intervals, rerun }) => [intervals, rerun])).toEqual([
    [36, 0],
    [undefined, 1],
    [36, 0],
    [24, 0],
  ]);
  await expect(system.rerun('ingest', `${day(1)} 03:00`, { tasks: ['check'] })).rejects.toThrow(
    /some of whose dates have run again/,
  );
});

test('a wide run spans no date that was not asked for, and no dates with other params', async () => {
  const { system, all, runs } = await loaded({}, 2);
  await system.mark('ingest', { from: day(1), to: day(2) }, { as: 'failed' });
  await system.trigger('ingest', { date: `${day(1)} 10:00`, params: { rate: 3 } });
  runs();
  await system.backfill('ingest', { ...all, reprocess: 'failed' });
  expect(runs()).toEqual(['01 00 10 1', '01 11 36 1', '02 23 1 1']);
  await system.backfill('ingest', all);
  expect(runs()).toEqual(['01 00 10 1', '01 10 1 3', '01 11 36 1', '02 23 1 1']);
});

test('a rerun of some tasks covers the wide run', async () => {
  const { system, all, runs, state } = await loaded({}, 2);
  state.fails = true;
  await system.backfill('ingest', all);
  state.fails = false;
  await system.rerun('ingest', `${day(1)} 05:00`, { failed: true });
  expect(runs()).toEqual(['01 00 36 1']);
  expect(system.runs('ingest').map(({ state, rerun }) => [state, rerun])).toEqual([
    ['success', 1],
    ['failed', 0],
  ]);
});

test('catchup and repairs make wide runs of just the dates that need one', async () => {
  const { step, hourly, daily, simulate } = stage();
  const hours = [];
  const source = daily('source', step('load'));
  const copy = step(
    'copy',
    { after: [waitFor({ dag: source })] },
    ({ interval, reason }) =>
      void hours.push([reason, interval.start.day, interval.end.diff(interval.start).as('hours')]),
  );
  const system = await simulate(
    [source, hourly('reader', copy, { intervalsPerRun: 100, end: day(3) })],
    `${day(1)} 00:00`,
  );
  await system.pause('reader');
  await system.advance('4d');
  await system.resume('reader');
  await system.rerun('source', day(2));
  expect(hours).toEqual([
    ['scheduled', 1, 72],
    ['repair', 2, 24],
  ]);
  expect(system.stale()).toEqual([]);
});

test('dates that used their keys keep them, and a flagged wait keeps its dates out of a wide repair', async () => {
  const { step, daily, simulate, since } = stage();
  const keys = [];
  const [rates, orders] = [daily('rates', step('load')), daily('orders', step('load'))];
  const pay = step(
    'pay',
    { after: [waitFor({ dag: orders })] },
    ({ idempotencyKey }) => void keys.push(idempotencyKey),
  );
  const send = step('send', { after: [waitFor({ dag: rates, onChange: 'flag' })] });
  const mixed = daily('mixed', [send, step('sum', { after: [waitFor({ dag: orders })] })], { intervalsPerRun: 4 });
  const system = await simulate([rates, orders, daily('keyed', pay, { intervalsPerRun: 4 }), mixed], day(2));
  const both = { from: day(1), to: day(2) };
  await system.rerun('rates', both);
  await system.rerun('orders', both);
  expect(
    since()
      .filter((line) => line.startsWith('mixed'))
      .sort(),
  ).toEqual(['mixed.sum 10-01 repair', 'mixed.sum 10-02 repair']);
  expect(system.stale('mixed').map(({ flagged }) => flagged)).toEqual(['on_change', 'on_change']);
  await system.rerun('keyed', undefined, { stale: true });
  await system.rerun('keyed', both);
  expect([keys.length, new Set(keys).size]).toEqual([6, 2]);
});

test('under previous(), a date runs again with all of its wide run', async () => {
  const { step, daily, simulate } = stage();
  const add = step(
    'add',
    { inputs: { last: previous(z.number()) } },
    ({ inputs, interval }) => (inputs.last ?? 0) + interval.end.diff(interval.start).as('days'),
  );
  const system = await simulate([daily('sums', add, { intervalsPerRun: 4 })], day(1));
  await system.pause('sums');
  await system.advance('5d');
  await system.resume('sums');
  await system.rerun('sums', day(4));
  expect(system.runs().map(({ intervals, rerun }) => [intervals, rerun])).toEqual([
    [undefined, 0],
    [4, 1],
    [undefined, 0],
  ]);
  expect([system.status('sums', day(6)).tasks.add.output, system.stale()]).toEqual([6, []]);
});
