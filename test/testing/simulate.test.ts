import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import {
  approval,
  asset,
  dag,
  each,
  onAssets,
  params,
  pool,
  secret,
  sensor,
  shell,
  skip,
  task,
  waitFor,
  webhook,
  when,
} from '../../src/index.js';
import { LIMITS } from '../../src/base/limits.js';
import { simulate } from '../../src/testing/index.js';
import { deadAddress } from '../support/server.js';

const HOUR = 3_600_000;
const date = '2024-10-01';
const daily = (tasks, more = {}) => dag({ id: 'd', schedule: '@daily', start: date, tasks, ...more });
const states = ({ tasks }) => Object.fromEntries(Object.entries(tasks).map(([id, { state }]) => [id, state]));
const hoursOf = ({ startedAt, endedAt }) => (Date.parse(endedAt) - Date.parse(startedAt)) / HOUR;

test('values flow through maps, branches, params and programs', async () => {
  const list = task({
    id: 'list',
    inputs: { p: params(z.object({ n: z.number().default(2) })) },
    run: ({ inputs }) => [1, inputs.p.n, 3],
  });
  const double = task({
    id: 'double',
    inputs: { n: each(list, { key: (n) => `n${n}` }) },
    batch: 2,
    pool: pool('p', 1),
    run: ({ inputs: { n } }) => (n === 3 ? skip() : n * 2),
  });
  const echo = shell({
    id: 'echo',
    inputs: { double },
    rule: 'none_failed',
    command: ({ inputs }) => ['echo', inputs.double.join('+')],
  });
  const never = task({ id: 'never', after: [when(echo, 'other')], run: () => {} });
  const logs = [];
  const run = await simulate(daily([never], { timezone: 'Asia/Tokyo', delay: '2h' }), {
    date,
    params: { n: 5 },
    onLog: (...line) => logs.push(line),
  });
  expect(run).toMatchObject({
    state: 'success',
    runId: 'd/2024-09-30T15:00:00.000Z',
    startedAt: '2024-10-01T17:00:00.000Z',
    tasks: {
      double: { output: [2, 10, null], items: [{ key: 'n1' }, { key: 'n5' }, { key: 'n3', state: 'skipped' }] },
      echo: { output: '2+10+' },
      never: { state: 'skipped' },
    },
  });
  expect(logs).toEqual([['echo', '2+10+\n']]);
});

test('a four-hour sensor times out once on the virtual clock, with one alert and no post', async () => {
  let checks = 0;
  const alerts = [];
  const file = sensor({ id: 'file', every: '5m', timeout: '4h', retries: 2, run: () => void checks++ });
  const spec = daily([task({ id: 'load', after: [file], run: () => {} })], {
    onFailure: webhook(`http://${await deadAddress()}/`),
  });
  const run = await simulate(spec, { date, onAlert: (alert) => alerts.push(alert.event) });
  expect([states(run), hoursOf(run), checks, alerts]).toEqual([
    { file: 'failed', load: 'upstream_failed' },
    4,
    48,
    ['failure'],
  ]);
  expect(run.callbackFailures).toBeUndefined();

  const late = await simulate(spec, {
    date,
    mocks: { file: ({ elapsed, now }) => elapsed >= 3 * HOUR && now.toISO() },
  });
  expect(late).toMatchObject({ state: 'success', tasks: { file: { output: '2024-10-02T03:00:00.000Z' } } });
});

test('retries back off on the virtual clock, and call their callback', async () => {
  const retried = [];
  const flaky = task({
    id: 'flaky',
    retries: 3,
    retryDelay: '1h',
    retryBackoff: 2,
    onRetry: ({ attempt }) => retried.push(attempt),
    run: () => 1,
  });
  const run = await simulate(daily([flaky]), { date, mocks: { flaky: new Error('down') } });
  expect(run.tasks.flaky).toMatchObject({ state: 'failed', attempts: 4, error: 'down' });
  expect([hoursOf(run), retried]).toEqual([7, [1, 2, 3]]);
});

test('a mock replaces a program, needs no secret, and is still held to the schema', async () => {
  const dbt = shell({
    id: 'dbt',
    inputs: { token: secret('NOT_SET_ANYWHERE') },
    command: ['no-such-program'],
    output: z.object({ token: z.string() }),
  });
  const run = (dbt_) => simulate(daily([dbt]), { date, mocks: { dbt: dbt_ } });
  expect((await run(({ inputs }) => inputs)).tasks.dbt.output).toEqual({ token: '<NOT_SET_ANYWHERE>' });
  expect((await run({ token: 1 })).tasks.dbt).toMatchObject({
    state: 'failed',
    error: expect.stringContaining('output.token'),
  });
});

test.each([
  [{}, { up: 'success', ok: 'failed' }, 24],
  [{ ok: true }, { up: 'success', ok: 'success' }, 0],
  [{ up: true, ok: ({ parents }) => parents.up !== 'success' }, { up: 'success', ok: 'failed' }, 0],
  [{ up: false, ok: true }, { up: 'failed', ok: 'upstream_failed' }, 6],
])('waits with the mocks %j', async (mocks, expected, hours) => {
  const up = waitFor({ id: 'up', dag: 'other', timeout: '6h' });
  const run = await simulate(daily([approval({ id: 'ok', after: [up], timeout: '1d', dependsOnPast: true })]), {
    date,
    mocks,
  });
  expect([states(run), hoursOf(run)]).toEqual([expected, hours]);
});

test("a run's timeout stops a task that hangs, and its teardown runs", async () => {
  const hang = task({ id: 'hang', run: ({ signal }) => sleep(HOUR, undefined, { signal }) });
  const run = await simulate(
    daily([task({ id: 'tidy', after: [hang], teardown: true, run: () => {} })], { timeout: '20ms' }),
    { date },
  );
  expect([run.state, states(run)]).toEqual(['failed', { hang: 'cancelled', tidy: 'success' }]);
});

test('a task that outlasts its timeout without yielding fails, as in a real run', async () => {
  const block = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  const run = await simulate(daily([task({ id: 'late', timeout: '10ms', run: block })]), { date });
  expect(run.tasks.late).toMatchObject({ state: 'failed', error: expect.stringContaining('timed out') });
});

test('asset events give the run its interval and date', async () => {
  const interval = { start: '2024-10-01T00:00:00.000Z', end: '2024-10-02T00:00:00.000Z' };
  const event = { id: 'e', asset: 'orders', at: '2024-10-02T00:10:00.000Z', interval };
  const spec = dag({ id: 'd', schedule: onAssets([asset('orders')]), tasks: [task({ id: 'a', run() {} })] });
  expect(await simulate(spec, { assetEvents: [event] })).toMatchObject({
    kind: 'asset',
    logicalDate: event.at,
    interval,
  });
});

test('a large output is in the report', async () => {
  const big = 'x'.repeat(1_000_000);
  expect((await simulate(daily([task({ id: 'big', run: () => big })]))).tasks.big.output).toBe(big);
});

const plain = daily([task({ id: 'extract', run: () => {} })]);

test.each([
  [plain, { mocks: { extrct: 1 } }, 'Did you mean "extract"?'],
  [plain, { date: '2024-09-01' }, 'before the start'],
  [plain, { params: { a: 1 } }, 'refuses these params'],
  [daily([]), {}, 'It has no tasks.'],
  [undefined, {}, 'undefined is not a DAG'],
  [daily([approval({ id: 'ok' })]), {}, 'task "ok" waits for ever'],
  [daily([approval({ id: 'ok' })]), { mocks: { ok: 'no' } }, 'must give true or false'],
  [plain, { mock: { extract: 1 } }, '`mock` is not an option of simulate(). Did you mean "mocks"?'],
])('refusal %#: $2', async (spec, options, message) => {
  await expect(simulate(spec, options)).rejects.toThrow(message);
});

test('a sensor with no timeout is given up on at the limit of checks, and one with a timeout is not', async () => {
  const limit = vi.spyOn(LIMITS, 'simulatedChecks', 'get').mockReturnValue(50);
  onTestFinished(() => limit.mockRestore());
  const run = vi.fn();
  await expect(simulate(daily([sensor({ id: 'file', run })]))).rejects.toThrow('task "file" waits for ever');
  expect(run).toHaveBeenCalledTimes(50);
  expect(hoursOf(await simulate(daily([sensor({ id: 'file', run, timeout: '1h' })])))).toBe(1);
});
