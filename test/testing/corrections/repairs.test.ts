import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { approval, asset, dag, each, onAssets, params, skip, waitFor, when } from '../../../src/index.js';
import { simulateSystem } from '../../../src/testing/index.js';
import { day, stage } from './stage.js';

test('one corrected hour repairs its day, the windows over it and the close, which asks again', async () => {
  const { step, hourly, daily, simulate, since } = stage();
  const load = step('load');
  const ingest = hourly('ingest', load);
  const model = daily('model', [step('sum', { after: [waitFor({ dag: ingest, task: load })] }), step('apart')]);
  const window = daily('window', step('roll', { after: [waitFor({ dag: model, lookback: '1d' })] }));
  const signOff = approval({
    id: 'sign_off',
    after: [step('total', { after: [waitFor({ dag: model }), waitFor({ dag: window })] })],
  });
  const close = daily('close', step('publish', { after: [signOff] }), { schedule: '0 0 1,5 * *' });
  const system = await simulate([ingest, model, window, close], day(4));
  await system.approve('close', day(1), 'sign_off');
  since();

  await system.rerun('ingest', `${day(2)} 07:00`);
  expect(since()).toEqual([
    'ingest.load 10-02 07 rerun',
    'model.sum 10-02 repair',
    'window.roll 10-02 repair',
    'window.roll 10-03 repair',
    'close.total 10-01 repair',
  ]);
  expect(system.status('close', day(1)).tasks.sign_off).toMatchObject({ state: 'waiting', attempts: 2 });

  // Nobody may approve figures that have changed again meanwhile.
  await system.rerun('ingest', `${day(4)} 07:00`);
  expect(since().at(-1)).toBe('close.total 10-01 repair');
  expect(system.status('close', day(1)).tasks.sign_off).toMatchObject({ state: 'waiting', attempts: 3 });
  await system.approve('close', day(1), 'sign_off');
  expect(since()).toEqual(['close.publish 10-01 repair']);
  expect(system.stale()).toEqual([]);
});

test('where two paths meet, a run is repaired once, however quick the correction', async () => {
  const { step, daily, simulate, since } = stage();
  const line = [daily('d0', step('load'))];
  for (const id of ['d1', 'd2', 'd3']) line.push(daily(id, step('sum', { after: [waitFor({ dag: line.at(-1) })] })));
  const join = daily('join', step('sum', { after: [waitFor({ dag: 'd0' }), waitFor({ dag: 'd3' })] }));
  const system = await simulate([...line, join], day(1));
  await system.rerun('d0', day(1));
  expect(since().map((line) => line.split('.')[0])).toEqual(['d0', 'd1', 'd2', 'd3', 'join']);
});

test('a slow rerun of a range repairs a reader two DAGs down once', async () => {
  const { step, daily, simulate, since } = stage();
  const source = daily('source', step('load', { after: [approval({ id: 'go' })] }));
  const model = daily('model', step('sum', { after: [waitFor({ dag: source })] }));
  const close = daily('close', step('total', { after: [waitFor({ dag: model })] }), { schedule: '0 0 1,4 * *' });
  const system = await simulate([source, model, close], day(3));
  const approveAll = async () => {
    for (const number of [1, 2, 3]) await system.approve('source', day(number), 'go');
    return since().filter((line) => line.startsWith('close'));
  };
  await approveAll();
  await system.rerun('source', { from: day(1), to: day(3) });
  expect(await approveAll()).toEqual(['close.total 10-01 repair']);
});

test('with a task, only that task counts, and unchanged() keeps its readers fresh', async () => {
  const { step, daily, simulate, since } = stage();
  let isSame = false;
  const source = daily('source', [step('load'), step('other')]);
  const sum = step(
    'sum',
    { after: [waitFor({ dag: source, task: 'load' })] },
    ({ unchanged }) => void (isSame && unchanged()),
  );
  const model = daily('model', sum);
  const report = daily('report', step('show', { after: [waitFor({ dag: model })] }));
  const system = await simulate([source, model, report], day(1));

  await system.rerun('source', day(1), { tasks: ['other'] });
  expect(since()).toEqual(['source.other 10-01 rerun']);
  isSame = true;
  await system.rerun('source', day(1), { tasks: ['load'] });
  expect(since()).toEqual(['source.load 10-01 rerun', 'model.sum 10-01 repair']);
  expect(system.stale()).toEqual([]);
});

test('a rerun that fails leaves its readers stale, until it has succeeded', async () => {
  const { step, daily, simulate, since } = stage();
  let fails = false;
  const source = daily(
    'source',
    step('load', {}, () => (fails ? Promise.reject(new Error('down')) : undefined)),
  );
  const model = daily('model', step('sum', { after: [waitFor({ dag: source })] }));
  const report = daily('report', step('show', { after: [waitFor({ dag: model })] }));
  const system = await simulate([source, model, report], day(2));
  fails = true;
  await system.rerun('source', day(2));
  const changed = { start: `${day(2)}T00:00:00.000Z`, end: `${day(3)}T00:00:00.000Z` };
  expect(system.stale().map(({ dagId, state, stale, flagged }) => ({ dagId, state, stale, flagged }))).toEqual([
    { dagId: 'model', state: 'success', stale: [{ dagId: 'source', ...changed }] },
    { dagId: 'report', state: 'success', stale: [{ dagId: 'model', ...changed }] },
  ]);
  fails = false;
  since();
  await system.rerun('source', day(2), { failed: true });
  expect(since()).toEqual(['source.load 10-02 rerun', 'model.sum 10-02 repair', 'report.show 10-02 repair']);
});

describe('a run is only flagged', () => {
  async function system({ wait = {}, sum = {}, more = undefined } = {}) {
    const { step, daily, simulate, ...rest } = stage();
    const source = daily('source', step('clean', { after: [step('load')] }));
    const model = daily(
      'model',
      step('send', { after: [step('sum', { after: [waitFor({ dag: source, ...wait })], ...sum })] }, more),
    );
    const report = daily('report', step('show', { after: [waitFor({ dag: model })] }));
    return { ...rest, system: await simulate([source, model, report], day(2)) };
  }
  const cases = {
    on_change: [{ wait: { onChange: 'flag' } }, () => {}],
    marked: [{}, (all) => all.mark('model', day(1), { as: 'success' })],
    paused: [{}, (all) => all.pause('model')],
    params: [
      { sum: { inputs: { given: params(z.object({ rate: z.number().default(1) })) } } },
      (all) => all.trigger('model', { date: day(1), params: { rate: 2 } }),
    ],
  };

  test.each(Object.keys(cases))('for %s, alerts once, and is repaired by a person', async (flag) => {
    const [options, prepare] = cases[flag];
    const { system: all, since, alerts } = await system(options);
    await prepare(all);
    since();
    await all.rerun('source', day(1));
    expect(since()).toHaveLength(2);
    expect(all.flags()).toEqual([`model 10-01 ${flag}`, 'report 10-01 upstream']);
    await all.advance('1h');
    expect(alerts.map(({ dagId, event, flagged }) => [dagId, event, flagged]).sort()).toEqual([
      ['model', 'warning', flag],
      ['report', 'warning', 'upstream'],
    ]);
    await (flag === 'paused' ? all.resume('model') : all.rerun('model', undefined, { stale: true }));
    expect(since()).toEqual(['model.sum 10-01 repair', 'model.send 10-01 repair', 'report.show 10-01 repair']);
    expect(all.stale()).toEqual([]);
  });

  test('and a mark of success accepts it, for its readers too', async () => {
    const { system: all, since } = await system({ wait: { onChange: 'flag' } });
    await all.rerun('source', day(1));
    since();
    await all.mark('model', day(1), { as: 'success' });
    expect([all.stale(), since()]).toEqual([[], []]);
  });

  test('and still meets a wait, whose run is then flagged too', async () => {
    const { step, daily, simulate } = stage();
    const source = daily('source', step('load'));
    const model = daily('model', step('sum', { after: [waitFor({ dag: source, onChange: 'flag' })] }));
    const window = daily('window', step('roll', { after: [waitFor({ dag: model, lookback: '1d' })] }));
    const all = await simulate([source, model, window], day(1));
    await all.rerun('source', day(1));
    await all.advance('2d');
    expect(all.runs('window').map(({ state, flagged }) => [state, flagged])).toEqual([
      ['success', 'upstream'],
      ['success', 'upstream'],
      ['success', undefined],
    ]);
  });

  test('where its repair reaches a task that used its idempotencyKey', async () => {
    const { system: all, since } = await system({ more: ({ idempotencyKey }) => idempotencyKey });
    await all.rerun('source', day(1), { tasks: ['clean'] });
    expect(since()).toEqual(['source.clean 10-01 rerun', 'model.sum 10-01 repair', 'report.show 10-01 repair']);
    expect(all.flags()).toEqual(['model 10-01 key', 'report 10-01 upstream']);
    await all.rerun('model', undefined, { stale: true });
    expect(since()).toEqual(['model.send 10-01 repair', 'report.show 10-01 repair']);
    expect(all.stale()).toEqual([]);
  });

  test('after a rerun with `only`, in that run and in other DAGs', async () => {
    const { system: all, since } = await system();
    await all.rerun('source', day(1), { tasks: ['load'], only: true });
    expect(since()).toEqual(['source.load 10-01 rerun']);
    expect(all.flags()).toEqual(['source 10-01 only', 'model 10-01 only', 'report 10-01 upstream']);
    await all.rerun('source', undefined, { stale: true });
    expect(since()).toEqual([
      'source.clean 10-01 repair',
      'model.sum 10-01 repair',
      'model.send 10-01 repair',
      'report.show 10-01 repair',
    ]);
    expect(all.stale()).toEqual([]);
  });

  test("and with 'ignore' it is not even that", async () => {
    const { system: all, since } = await system({ wait: { onChange: 'ignore' } });
    await all.rerun('source', day(1));
    expect([since().length, all.stale()]).toEqual([2, []]);
  });
});

test("today's run starts on time behind 100 repairs that wait for people", async () => {
  const { step, daily, simulate } = stage();
  const source = daily('source', step('load'));
  const model = daily('model', approval({ id: 'ok', after: [waitFor({ dag: source })] }), { maxActiveRuns: 2 });
  const system = await simulate([source, model], '2025-01-08');
  for (const { logicalDate } of system.runs('model')) await system.approve('model', new Date(logicalDate), 'ok');
  await system.rerun('source', { from: day(1), to: '2025-01-08' });
  expect(system.stale('model')).toHaveLength(98);
  await system.advance('1d');
  expect(system.status('model', '2025-01-09')).toMatchObject({
    state: 'running',
    startedAt: expect.stringMatching(/^2025-01-10T00:00:00/),
  });
});

test('a backfill that waits for another DAG lends its place, and takes it back before it works', async () => {
  const { step, daily, simulate, since } = stage();
  const source = daily('source', step('load'));
  const gate = approval({ id: 'ok', after: [step('sum', { after: [waitFor({ dag: source })] })] });
  const model = daily('model', gate, { maxActiveRuns: 1 });
  const system = await simulate([source, model], `${day(5)} 12:00`, { from: day(5) });
  await system.mark('source', { from: day(1), to: day(4) }, { as: 'failed' });
  await system.backfill('model', { from: day(1), to: day(4), reprocess: 'all' });
  await system.advance('12h');
  expect(since()).toEqual(['source.load 10-05 scheduled', 'model.sum 10-05 scheduled']);

  await system.mark('source', day(1), { as: 'success' });
  expect(since()).toEqual([]);
  await system.approve('model', day(5), 'ok');
  expect(since()).toEqual(['model.sum 10-01 backfill']);
});

test('a run that an asset starts anew over old time makes its readers stale', async () => {
  const { step, daily, simulate, since } = stage();
  const rows = asset('rows');
  const source = daily('source', step('load', { produces: [rows] }));
  const model = dag({ id: 'model', schedule: onAssets([rows]), tasks: [step('sum')] });
  const report = daily('report', step('show', { after: [waitFor({ dag: model })] }));
  const system = await simulate([source, model, report], day(2));
  await system.rerun('source', day(1));
  expect(since().at(-1)).toBe('report.show 10-01 repair');
});

test('a list of DAGs is awaited over the time that each has', async () => {
  const { step, daily, simulate, since } = stage();
  const tenants = [daily('old', step('load'), { end: day(2) }), daily('new', step('load'), { start: day(2) })];
  const total = daily('total', step('sum', { after: [waitFor({ dag: tenants })] }));
  const system = await simulate([...tenants, total], day(3));
  expect(system.runs('total').map(({ state }) => state)).toEqual(['success', 'success', 'success']);
  await system.rerun('new', day(3));
  expect(since()).toEqual(['new.load 10-03 rerun', 'total.sum 10-03 repair']);
});

test.each([
  [{ to: day(1) }, /needs both/],
  [{ from: day(2), to: day(1) }, /Swap/],
  [{ from: day(1), to: day(1), mocks: { load: 1 } }, /no DAG "load" to mock.*by DAG and then by task/],
  [{ from: day(1), to: day(1), mock: {} }, /Did you mean "mocks"/],
])('simulateSystem refuses %j', async (options, message) => {
  const { step, daily } = stage();
  await expect(simulateSystem([daily('source', step('load'))], options)).rejects.toThrow(message);
});

test('mocks stand for tasks and approvers, and retries pass by themselves', async () => {
  const { step, daily, simulate } = stage();
  const load = step('load', { retries: 1, retryDelay: '5m' });
  const mocks = {
    source: { load: ({ attempt }) => (attempt === 1 ? Promise.reject(new Error('busy')) : 7), ok: true },
  };
  const system = await simulate([daily('source', approval({ id: 'ok', after: [load] }))], day(1), { mocks });
  expect(system.status('source', day(1))).toMatchObject({
    state: 'success',
    tasks: { load: { attempts: 2, output: 7 } },
  });
});

describe('a change in which no code writes', () => {
  const key = ({ idempotencyKey }) => idempotencyKey;
  const same = ({ unchanged }) => void unchanged();

  test.each([[[]], [[10]]])(
    'a map that shrinks to %j flags the keyed task below, and repairs its readers',
    async (shrunk) => {
      const { step, daily, simulate, since } = stage();
      let list = [10, 20];
      const source = daily('source', step('load'));
      const items = step(
        'items',
        { inputs: { one: each(step('list', { after: [waitFor({ dag: source })] }, () => list)) } },
        same,
      );
      const model = daily('model', step('pay', { after: [items] }, key));
      const report = daily('report', step('show', { after: [waitFor({ dag: model, task: items })] }));
      const system = await simulate([source, model, report], day(1));
      list = shrunk;
      await system.rerun('source', day(1));
      expect([system.flags(), since().at(-1)]).toEqual([['model 10-01 key'], 'report.show 10-01 repair']);
    },
  );

  test('a branch that is no longer taken flags the keyed task below', async () => {
    const { step, daily, simulate } = stage();
    let isOn = true;
    const source = daily('source', step('load'));
    const gate = step('gate', { after: [waitFor({ dag: source })] }, () => isOn);
    const system = await simulate(
      [source, daily('model', step('pay', { after: [step('sum', { after: [when(gate, true)] })] }, key))],
      day(1),
    );
    isOn = false;
    await system.rerun('source', day(1));
    expect(system.flags()).toEqual(['model 10-01 key']);
  });

  test.each([false, true])(
    'an awaited task that is skipped holds the repair and alerts, unless unchanged: %s',
    async (says) => {
      const { step, daily, simulate, since, alerts } = stage();
      const load = step('load', {}, ({ rerun, unchanged }) => void (rerun > 0 && (says && unchanged(), skip())));
      const source = daily('source', step('clean', { after: [load] }));
      const system = await simulate(
        [source, daily('model', step('sum', { after: [waitFor({ dag: source, task: 'clean' })] }))],
        day(1),
      );
      await system.rerun('source', day(1));
      expect([since(), system.runs('model')[0].state]).toEqual([['source.load 10-01 rerun'], 'success']);
      expect(system.flags()).toEqual(says ? [] : ['model 10-01 undefined']);
      expect(alerts.map(({ text }) => /with no success/.test(text))).toEqual(says ? [] : [true]);
    },
  );
});

test("a repair that is held back stops none of its DAG's later dates", async () => {
  const { step, daily, simulate } = stage();
  const source = daily(
    'source',
    step('load', {}, ({ rerun }) => (rerun > 0 ? Promise.reject(new Error('down')) : undefined)),
  );
  const model = daily('model', step('sum', { after: [waitFor({ dag: source })], dependsOnPast: true }));
  const system = await simulate([source, model], day(1));
  await system.rerun('source', day(1));
  await system.advance('1d');
  expect(system.runs('model').map(({ state, stale }) => [state, stale?.length])).toEqual([
    ['success', 1],
    ['success', undefined],
  ]);
});

test('a lookback of whole days takes in the hour that the clocks repeat', async () => {
  const { step, hourly, daily, simulate, since } = stage();
  const timezone = 'America/New_York';
  const source = hourly('source', step('load'), { timezone });
  const window = daily('window', step('roll', { after: [waitFor({ dag: source, lookback: '1d' })] }), { timezone });
  const system = await simulate([source, window], '2024-11-05', { from: '2024-11-03' });
  await system.rerun('source', '2024-11-03 00:00');
  expect(since().slice(1)).toEqual(['window.roll 11-03 04 repair', 'window.roll 11-04 05 repair']);
});
