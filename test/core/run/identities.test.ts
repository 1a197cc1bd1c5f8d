import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { performWork } from '../../../src/task-runtime/work.js';
import { planOf } from '../../../src/define/compile/compile.js';
import { migrateRecord } from '../../../src/core/run/migrate.js';
import { dag, each, shell, task } from '../../../src/index.js';
import { memoryStore } from '../../../src/store/memory-store.js';
import { simulate } from '../../../src/testing/index.js';
import { Driver, identity } from './driver.js';

const TASK = 'demo/2024-10-01T00:00:00.000Z/bill';

/** One date of a DAG whose `bill` returns its key, run by the engine and the worker's code. */
class Billing {
  host = { store: memoryStore(), root: '/nowhere', log: () => {} };
  driver;

  constructor(
    public inputsOf = (list) => ({ one: each(list) }),
    public stored = false,
  ) {}

  async work(driver, spec) {
    for (let work; (work = driver.flight.values().next().value);) {
      const request =
        this.stored && work.request.taskId === 'list' ? { ...work.request, inlineLimit: 0 } : work.request;
      driver.settle(work, { result: await performWork(spec, JSON.parse(JSON.stringify(request)), this.host) });
    }
  }

  /** Gives each item's key without the task's, or its error. */
  async run(lists, tasks = [], more = {}) {
    const sources = ['list', 'other'].map((id, position) => task({ id, run: () => lists[position] }));
    const bill = task({ id: 'bill', batch: 2, inputs: this.inputsOf(...sources), run: (c) => c.idempotencyKey });
    const spec = dag({ id: 'demo', tasks: [bill] });
    const plan = await planOf(spec);
    this.driver = this.driver?.again(tasks, more, plan) ?? new Driver(plan);
    await this.work(this.driver, spec);
    const { items = [] } = this.driver.run.byId.get('bill').record;
    return items.map(({ output, error }) => output?.json.replace(TASK, '') ?? error?.message);
  }

  /** Makes the last pass one that release 1 left. */
  age() {
    const old = this.driver.record;
    const record = migrateRecord({ ...old, format: 1, tasks: old.tasks.map(({ lists, ...rest }) => rest) });
    const orders = [{ seq: 1, type: 'track', tasks: [] }];
    this.driver = new Driver(record.plan, { run: identity('demo', old.run.rerun), orders }, record);
  }
}

const follower = (list) => ({
  one: each(task({ id: 'fetch', inputs: { one: each(list) }, run: () => ({ at: Math.random() }) })),
});
const zipped = (list, other) => ({ one: each(list), two: each(other) });
const namesKey = expect.stringMatching(/no idempotencyKey.*`key`/);

describe.each([false, true])('with a list in the store: %s', (stored) => {
  test.each([undefined, follower])('a key follows its element down %o', async (inputs) => {
    const billing = new Billing(inputs, stored);
    expect(await billing.run([['acme', 'globex']])).toEqual(['(acme)', '(globex)']);
    expect(await billing.run([['initech', 'acme', 'globex']])).toEqual(['(initech)', '(acme)', '(globex)']);
  });

  test('equal elements go by their order, and a string is no number', async () => {
    const keys = await new Billing(undefined, stored).run([['1', 1, '1', '1:2', '=1', 'Zoë\n', {}, null]]);
    const hashed = expect.stringMatching(/^\(~[0-9a-f]{32}\)$/);
    expect(keys).toEqual(['(1)', '(=1)', '(1:2)', hashed, hashed, hashed, namesKey, namesKey]);
  });

  test('zipped elements count together', async () => {
    const billing = new Billing(zipped, stored);
    expect(
      await billing.run([
        ['eu', 'eu', 'us'],
        [1, 2, 1],
      ]),
    ).toEqual(['(eu,=1)', '(eu,=2)', '(us,=1)']);
    expect(
      await billing.run([
        ['eu', 'eu', 'eu'],
        [{}, 1, 1],
      ]),
    ).toEqual([namesKey, '(eu,=1)', '(eu,=1:2)']);
  });

  test('a follower keeps to the list that its source ran on', async () => {
    const billing = new Billing(follower, stored);
    await billing.run([['acme', 'globex']]);
    await billing.run([['globex', 'acme']], ['list'], { descendants: false });
    expect(await billing.run([], ['bill'])).toEqual(['(acme)', '(globex)']);
  });

  test('an item that is rerun alone keeps its key', async () => {
    const billing = new Billing(undefined, stored);
    await billing.run([['acme', 'acme']]);
    expect(await billing.run([], ['bill[1]'])).toEqual(['(acme)', '(acme:2)']);
  });

  test.each([undefined, follower])('elements of format 1 keep their positions down %o', async (inputs) => {
    const billing = new Billing(inputs, stored);
    await billing.run([['acme', { a: 1, b: 2 }, 'acme']]);
    billing.age();
    expect(await billing.run([], ['bill'])).toEqual(['[0]', '[1]', '[2]']);
    expect(await billing.run([[0, { b: 2, a: 1 }, 'acme', {}]])).toEqual(['(=0)', '[1]', '[0]', namesKey]);
    expect(await billing.run([['acme', 'acme', 'acme', 0]])).toEqual(['[0]', '[2]', '(acme:3)', '(=0)']);
  });

  test('and they do when the map is given a key', async () => {
    const billing = new Billing(undefined, stored);
    await billing.run([[{ id: 7 }]]);
    billing.age();
    billing.inputsOf = (list) => ({ one: each(list, { key: 'id' }) });
    expect(await billing.run([[{ id: 0 }, { id: 7 }]])).toEqual(['(0)', '[0]']);
  });
});

test('items with a key have it in theirs, whatever the format', async () => {
  const billing = new Billing((list) => ({ one: each(list, { key: 'id' }) }));
  expect(await billing.run([[{ id: 'acme' }]])).toEqual(['[acme]']);
  billing.age();
  expect(await billing.run([[{ id: 'globex' }, { id: 'acme' }]])).toEqual(['[globex]', '[acme]']);
});

test('a map that format 1 had yet to reach gets the keys that it would have given', async () => {
  const billing = new Billing();
  await billing.run(['no list']);
  billing.age();
  expect(await billing.run([[{}, 'acme']])).toEqual(['[0]', '[1]']);
  expect(await billing.run([['acme', 'globex']])).toEqual(['[1]', '(globex)']);
});

test('no key is guessed where format 1 has dropped the list that it counted', async () => {
  const billing = new Billing();
  await billing.run([['acme']]);
  await billing.run([['globex']], ['list'], { descendants: false });
  billing.age();
  expect(await billing.run([['acme']])).toEqual([namesKey]);
});

test('items have no stand-in key while their own cannot be read', async () => {
  const run = ({ inputs, index }) => (index === 0 ? undefined : inputs.one);
  const inputs = (list) => ({ one: each(task({ id: 'fetch', inputs: { one: each(list) }, run }), { key: String }) });
  expect(await new Billing(inputs).run([['acme', 'globex']])).toEqual([namesKey, namesKey]);
});

test('through any changes of the list, an element has one key and a key one element', async () => {
  const list = fc.array(fc.constantFrom(0, 1, '0', '1', 'a', 'a,a', 'a:2', ''), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(
    fc.array(list, { minLength: 2, maxLength: 4 }),
    fc.boolean(),
    async (lists, old) => {
      const billing = new Billing();
      if (old) await billing.run([lists[0]]).then(() => billing.age());
      const pairs = new Set<string>();
      for (const elements of lists) {
        for (const [index, key] of (await billing.run([elements])).entries()) {
          const repeat = elements.slice(0, index).filter((other) => other === elements[index]).length;
          pairs.add(`${JSON.stringify([elements[index], repeat])} ${key}`);
        }
      }
      for (const side of [0, 1]) expect(new Set([...pairs].map((pair) => pair.split(' ')[side])).size).toBe(pairs.size);
    },
  );
  await fc.assert(property, { seed: 12, numRuns: 40 });
});

test('in a simulation, a literal list reaches a program, and a mock that uses no key needs none', async () => {
  const env = ({ idempotencyKey }) => ({ KEY: idempotencyKey });
  const tasks = [
    shell({ id: 'bill', inputs: { one: each(['acme']) }, env, command: ['printenv', 'KEY'] }),
    task({ id: 'mocked', inputs: { one: each([{}]) }, run: () => {} }),
    task({ id: 'uses', inputs: { one: each([{}]) }, retries: 2, run: ({ idempotencyKey }) => idempotencyKey }),
  ];
  const run = await simulate(dag({ id: 'demo', tasks }), {
    date: '2024-10-01',
    mocks: { mocked: ({ index }) => index },
  });
  expect(run.tasks).toMatchObject({
    bill: { output: [`${TASK}(acme)`] },
    mocked: { output: [0] },
    uses: { state: 'failed', attempts: 1, error: namesKey },
  });
});
