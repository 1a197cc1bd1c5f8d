import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { activity, approval, dag, each, secret, shell, task, workflow } from '../../src/index.js';
import { graphOf, mock, simulate } from '../../src/testing/index.js';

const of = (...tasks) => dag({ id: 'demo', tasks });

describe('mocks for one item', () => {
  const fetch = task({
    id: 'fetch',
    batch: 4,
    inputs: { name: each(['a', 'b', 'c'], { key: String }) },
    run: ({ inputs }) => inputs.name,
  });

  test.each([
    [{ 'fetch[b]': 'B' }, ['a', 'B', 'c']],
    [{ fetch: 'any', 'fetch[c]': ({ inputs }) => inputs.name.repeat(2) }, ['any', 'any', 'cc']],
    [
      [mock(fetch, 'A', { item: 'a' }), { 'fetch[c]': 'C' }],
      ['A', 'b', 'C'],
    ],
  ])('%j leave the other items alone', async (mocks, output) => {
    expect((await simulate(of(fetch), { mocks })).tasks.fetch.output).toEqual(output);
  });

  test('one can fail alone', async () => {
    const { items } = (await simulate(of(fetch), { mocks: { 'fetch[b]': new Error('Gone.') } })).tasks.fetch;
    expect(items.map(({ state }) => state)).toEqual(['success', 'failed', 'success']);
  });

  test('a key that no item has is refused before any runs', async () => {
    let ran = 0;
    const counted = task({ id: 'fetch', inputs: { name: each(['a', 'b']) }, run: () => ++ran });
    await expect(simulate(of(counted), { mocks: { 'fetch[b]': 1 } })).rejects.toThrow(
      'has no item "b" to mock. Name an item by its key, as in "fetch[0]"',
    );
    await expect(simulate(of(task({ id: 'one', run() {} })), { mocks: { 'one[0]': 1 } })).rejects.toThrow(
      'is not mapped',
    );
    expect(ran).toBe(0);
  });
});

test('mock() takes values, functions and answers', async () => {
  const count = task({ id: 'count', run: () => 1 });
  const review = approval({ id: 'review', after: [count] });
  const { tasks } = await simulate(of(review), {
    mocks: [mock(count, ({ attempt }) => attempt + 6), mock(review, true)],
  });
  expect([tasks.count.output, tasks.review.state]).toEqual([7, 'success']);
  expect(() => mock('count', 1)).toThrow('takes the task itself');
});

describe('secrets', () => {
  const key = secret('SIMULATED_KEY');
  const secrets = { SIMULATED_KEY: 'not-a-real-key' };

  test('reach tasks, programs and mocks, and are masked', async () => {
    const own = task({ id: 'own', inputs: { key }, run: ({ inputs, log }) => (log(inputs.key), inputs.key.length) });
    const program = shell({ id: 'program', env: { KEY: key }, command: 'echo ${#KEY}' });
    const mocked = task({ id: 'mocked', inputs: { key }, run: () => 0 });
    let log = '';
    const { tasks } = await simulate(of(own, program, mocked), {
      secrets,
      mocks: { mocked: ({ inputs }) => inputs.key === secrets.SIMULATED_KEY },
      onLog: (id, text) => id === 'own' && (log += text),
    });
    expect([tasks.own.output, tasks.program.output, tasks.mocked.output, log]).toEqual([14, '14', true, '***\n']);
    expect(process.env.SIMULATED_KEY).toBeUndefined();
  });

  test('may not be output, and must be text', async () => {
    const leak = of(task({ id: 'leak', inputs: { key }, run: ({ inputs }) => inputs.key }));
    expect((await simulate(leak, { secrets })).tasks.leak.error).toContain('holds the secret SIMULATED_KEY');
    await expect(simulate(leak, { secrets: { SIMULATED_KEY: undefined } })).rejects.toThrow('not an object of texts');
  });
});

describe("another application's workflow", () => {
  const total = task({ id: 'total', run: () => 12 });
  const target = { id: 'invoice', type: 'sendInvoices', taskQueue: 'billing' };
  const invoice = workflow({
    ...target,
    inputs: { total },
    args: ({ inputs }) => [inputs.total],
    output: z.object({ paid: z.number() }),
  });

  test('is mocked with its real arguments and schema', async () => {
    const run = (value) => simulate(of(invoice), { mocks: mock(invoice, value) }).then(({ tasks }) => tasks.invoice);
    expect((await run(({ args }) => ({ paid: args[0] }))).output).toEqual({ paid: 12 });
    expect((await run({ paid: 'no' })).error).toContain('The output breaks its schema');
    expect(graphOf(of(invoice)).invoice.kind).toBe('workflow');
  });

  test('needs a mock', async () => {
    await expect(simulate(of(invoice))).rejects.toThrow('Mock it, as in mocks: { "invoice": result }.');
  });

  test.each([
    [{ args: () => ({ total: 1 }) }, '`args` did not return an array'],
    [{ args: [new Date(0)] }, 'args[0] is a Date'],
    [{ args: ['x'.repeat(300_000)] }, 'over the limit of 256 KB.'],
    [{ args: ['x'.repeat(20_000)], inputs: { n: each([1]) } }, 'over the limit of 16 KB for an item.'],
  ])('fails for arguments that cannot be sent, case %#', async (options, error) => {
    const { tasks } = await simulate(of(activity({ ...target, ...options })), { mocks: { invoice: 1 } });
    expect(tasks.invoice.error).toContain(error);
  });

  test.each([
    [{ type: undefined }, '`type` is missing'],
    [{ taskQueue: ' billing' }, 'a name of up to 255 characters'],
    [{ args: 'one' }, 'Use an array, even for one'],
    [{ args: [{ key: secret('SIMULATED_KEY') }] }, 'It holds a secret'],
    [{ inputs: { key: secret('SIMULATED_KEY') } }, '"key" is a secret'],
    [{ heartbeatTimeout: '1m' }, 'Remove it, or use activity()'],
  ])('has a fault for %j', (options, fault) => {
    expect(() => graphOf(of(workflow({ ...target, ...options })))).toThrow(fault);
  });
});
