import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { performWork, UnknownWork } from '../../src/task-runtime/work.js';
import { approval, dag, each, NonRetryableError, params, sensor, skip, task } from '../../src/index.js';
import { LIMITS } from '../../src/base/limits.js';
import { memoryStore } from '../../src/store/memory-store.js';
import { resolveInput } from '../../src/store/values.js';
import { items, perform } from './perform.js';

const running = (run, options = {}) => task({ id: 'work', run, ...options });
const throwing = (thrown) =>
  running(() => {
    throw thrown;
  });

describe('the context', () => {
  test('describes the run, the attempt and the item', async () => {
    const run = vi.fn();
    const item = { index: 3, key: 'acme', inputs: { row: { json: 7 } }, parents: { list: 'failed' } };
    await perform(running(run), {
      inputs: { total: { json: 5 }, nothing: {} },
      parents: { sum: 'success', list: 'running' },
      instances: [{ attempt: 2, item }],
    });
    const [context] = run.mock.lastCall;
    expect(context).toMatchObject({
      dagId: 'etl',
      runId: 'etl/2024-09-30T18:30:00.000Z',
      taskId: 'work',
      attempt: 2,
      rerun: 2,
      index: 3,
      parents: { sum: 'success', list: 'failed' },
      assetEvents: [],
      idempotencyKey: 'etl/2024-09-30T18:30:00.000Z/work[acme]',
    });
    expect(context.inputs).toStrictEqual({ total: 5, nothing: undefined, row: 7 });
    expect(context.logicalDate.toISO()).toBe('2024-10-01T00:00:00.000+05:30');
    expect(context.interval.end.toISO()).toBe('2024-10-02T00:00:00.000+05:30');
  });

  test("has params as the task's schema parses them", async () => {
    const schema = z.object({ limit: z.number().default(10), region: z.string() });
    const reader = running(({ inputs }) => inputs.options, { inputs: { options: params(schema) } });
    expect((await perform(reader, { params: { region: 'eu' } })).output).toEqual({ json: { limit: 10, region: 'eu' } });
    expect((await perform(reader)).error.message).toContain('params.region');
  });

  test('logs as console.log formats', async () => {
    const { log } = await perform(running(({ log }) => void [log('%d rows', 3), log.warn({ late: true })]));
    expect(log).toBe('3 rows\nwarning: { late: true }\n');
  });

  test('aborts its signal at the timeout, and the attempt fails even if the code never ends', async () => {
    let signal;
    const hanging = running((context) => new Promise(() => ({ signal } = context)));
    expect(await perform(hanging, { timeout: 20 })).toMatchObject({ error: { name: 'TimeoutError' }, retryable: true });
    expect(signal.aborted).toBe(true);
  });
});

describe('an output', () => {
  const cycle = { rows: [] };
  cycle.rows.push(cycle);

  test.each([
    [{ rows: [{ at: new Date() }] }, 'output.rows[0].at is a Date'],
    [new Map(), 'output is a Map'],
    [{ 'a b': 1n }, 'output["a b"] is a BigInt'],
    [[1, NaN], 'output[1] is NaN'],
    [{ n: -Infinity }, 'output.n is -Infinity'],
    [[1, undefined], 'output[1] is undefined'],
    [new Array(1), 'output[0] is undefined'],
    [{ toJSON: () => 1 }, 'output.toJSON is a function'],
    [Buffer.from('x'), 'output is a Buffer'],
    [new (class Order {})(), 'output is an Order'],
    [cycle, 'output.rows[0] is a reference to an object that holds it'],
  ])('that would not come back the same fails with its path (%#)', async (value, message) => {
    expect((await perform(running(() => value))).error.message).toContain(message);
  });

  test.each([
    [undefined, {}],
    [null, { json: null }],
    [{ optional: undefined }, { json: {} }],
    [Object.assign(Object.create(null), { id: 1 }), { json: { id: 1 } }],
    [new Array(2).fill({ twice: true }), { json: [{ twice: true }, { twice: true }] }],
  ])('may be %j', async (value, output) => {
    expect((await perform(running(() => value))).output).toStrictEqual(output);
  });

  test('is what its schema makes of the result, or fails with the path of the field', async () => {
    const output = z.array(z.object({ order_id: z.number(), paid: z.boolean().default(false) }));
    const good = await perform(running(() => [{ order_id: 1 }], { output }));
    expect(good.output).toEqual({ json: [{ order_id: 1, paid: false }] });
    const bad = await perform(running(() => new Array(1000).fill({ order_id: '1' }), { output }));
    expect(bad.error.message).toMatch(/output\[0\]\.order_id: .*expected number.*and 995 more$/);
  });

  test('goes to the store when it is large, up to the limit', async () => {
    const largest = 'x'.repeat(LIMITS.outputBytes - 2);
    const { output, store } = await perform(running(() => largest));
    expect(output).toEqual({ ref: expect.any(String), bytes: LIMITS.outputBytes });
    expect((await resolveInput(store, output)) === largest).toBe(true);
    expect((await perform(running(() => `${largest}x`))).error.message).toContain('over the limit of 64 MB');
  });

  test('fails its attempt if the store refuses it', async () => {
    const store = { ...memoryStore(), put: () => Promise.reject(new Error('disk full')) };
    expect(
      await perform(
        running(() => [1]),
        { inlineLimit: 0 },
        { store },
      ),
    ).toMatchObject({
      error: { message: 'Cannot save the output: disk full' },
      retryable: true,
    });
  });
});

describe('an error', () => {
  test("keeps the user's frames, its cause and its details", async () => {
    const thrown = new NonRetryableError('no such table', { cause: new TypeError('inner'), details: { table: 't' } });
    const { error, retryable } = await perform(throwing(thrown));
    expect(retryable).toBe(false);
    expect(error).toMatchObject({ message: 'no such table', details: { table: 't' }, cause: { name: 'TypeError' } });
    expect(error.stack).toMatch(/^NonRetryableError: no such table\n +at .*attempt\.test\.ts:\d+/);
  });

  test('is capped, even when it is its own cause', async () => {
    const thrown = Object.assign(new Error('x'.repeat(1e6)), { details: ['y'.repeat(1e6)] });
    thrown.cause = thrown;
    const { error } = await perform(throwing(thrown));
    expect(error.message).toMatch(/x… \(996000 more characters\)$/);
    expect(JSON.stringify(error).length).toBeLessThan(150_000);
  });

  test.each([
    ['plain text', 'plain text'],
    [undefined, 'undefined'],
    [{ status: 500 }, '{ status: 500 }'],
    [new AggregateError([new Error('refused')]), 'refused'],
    [Object.assign(new Error('odd details'), { details: 1n }), 'odd details'],
  ])('may be %s', async (thrown, message) => {
    expect(await perform(throwing(thrown))).toMatchObject({ state: 'failed', retryable: true, error: { message } });
  });
});

test.each([
  [false, 'not_yet'],
  [null, 'not_yet'],
  [undefined, 'not_yet'],
  [0, 'success'],
])('a sensor that returns %s is %s', async (value, state) => {
  expect((await perform(sensor({ id: 'wait', output: z.number(), run: () => value }))).state).toBe(state);
});

describe('a batch', () => {
  test('has an outcome and a log for each item, and one document for its large outputs', async () => {
    const work = running(({ inputs: { n }, log }) => {
      log(n);
      if (n === 'skip') skip('nothing to do');
      if (n === 'fail') throw new Error('bad row');
      return new Array(n).fill(n);
    });
    const { outcomes, logs, store } = await perform(work, {
      instances: items([9, 'skip', 1, 'fail', 8]),
      inlineLimit: 5,
    });
    expect(outcomes).toMatchObject([
      { output: { path: [0], length: 9 } },
      { state: 'skipped', reason: 'nothing to do' },
      { output: { json: [1] } },
      { error: { message: 'bad row' } },
      { output: { ref: outcomes[0].output.ref, path: [1], bytes: 17 } },
    ]);
    expect(await resolveInput(store, outcomes[4].output)).toEqual(new Array(8).fill(8));
    expect(logs).toEqual(['9\n', 'skip\n', '1\n', 'fail\n', '8\n']);
  });

  test('lets no item change the input of the next', async () => {
    const work = running(({ inputs }) => inputs.shared.push(0));
    const sharing = (json) => perform(work, { instances: items([1, 2]), inputs: { shared: { json } } });
    expect((await sharing([0])).outcomes).toMatchObject([{ output: { json: 2 } }, { output: { json: 2 } }]);
    expect((await sharing(new Array(10_000).fill(0))).error.message).toContain('not extensible');
  });

  test('that is cancelled keeps what was finished, and not what an item returned on seeing the signal', async () => {
    const controller = new AbortController();
    const work = running(({ inputs }) => (inputs.n === 2 && controller.abort(), 'partial'));
    const { outcomes } = await perform(work, { instances: items([1, 2, 3]) }, { signal: controller.signal });
    expect(outcomes).toHaveLength(1);
  });
});

test('a task that this copy of the DAG cannot run is handed back', async () => {
  await expect(perform(running(vi.fn()), { taskId: 'constructor' })).rejects.toThrow(UnknownWork);
  await expect(perform(approval({ id: 'work' }))).rejects.toThrow(UnknownWork);
});

test('keys and params are worked out by the code in the DAG', async () => {
  const inputs = {
    options: params(z.object({ n: z.number() })),
    row: each(running(vi.fn()), { key: (row) => row.name }),
  };
  const etl = dag({ id: 'etl', tasks: [task({ id: 'match', inputs, run() {} })] });
  const host = { store: memoryStore(), root: '/nowhere' };
  const keysOf = (json) =>
    performWork(etl, { type: 'keys', dagId: 'etl', taskId: 'match', source: 0, list: { json } }, host);

  expect(await keysOf([{ name: 'a' }, { name: 'b' }])).toEqual({ keys: ['a', 'b'] });
  expect(await keysOf([{ name: 'a' }, { name: 'a' }])).toMatchObject({
    error: { message: expect.stringContaining('same key') },
  });
  expect(await keysOf([null])).toMatchObject({ error: { name: 'TypeError' } });
  expect(await performWork(etl, { type: 'params', dagId: 'etl', params: { n: 'x' } }, host)).toEqual({
    faults: [expect.stringContaining('params.n')],
  });
});
