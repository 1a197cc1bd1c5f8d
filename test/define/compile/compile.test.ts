import { Duration } from 'luxon';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { planOf } from '../../../src/define/compile/compile.js';
import { checkParams } from '../../../src/define/compile/params.js';
import {
  approval,
  asset,
  at,
  cron,
  dag,
  each,
  every,
  onAssets,
  params,
  pool,
  secret,
  sensor,
  shell,
  task,
  waitFor,
  webhook,
  when,
} from '../../../src/index.js';
import { policyOf } from '../../../src/protocol/policy.js';

const run = () => {};
const one = (options) => planOf(dag({ id: 'd', tasks: [task({ id: 't', run })], ...options }));

test('tasks that are referred to are included, parents first, with every kind of edge', async () => {
  const list = task({ id: 'list', run: () => [{ name: 'a' }] });
  const mode = task({ id: 'mode', run: () => 'full' });
  const match = task({
    id: 'match',
    inputs: { item: each(list, { key: 'name' }), n: each([5], { key: (n) => `n${n}` }), token: secret('TOKEN') },
    after: [when(mode, 'full'), 'setup'],
    batch: 10,
    run,
  });
  const end = shell({
    id: 'end',
    inputs: { all: [match, list], mode },
    after: [each(match)],
    rule: 'all_done',
    command: 'true',
  });
  const plan = await planOf(dag({ id: 'd', tasks: [end, task({ id: 'setup', run })] }));
  expect(plan.tasks).toStrictEqual([
    { id: 'mode' },
    { id: 'setup' },
    { id: 'list' },
    {
      id: 'match',
      parents: [0, 1, 2],
      each: [
        { name: 'item', task: 2, keyed: true },
        { name: 'n', values: [5], keys: ['n5'] },
      ],
      when: [{ task: 0, value: 'full' }],
      batch: 10,
    },
    {
      id: 'end',
      kind: 'shell',
      parents: [3, 2, 0],
      inputs: [
        { name: 'all', tasks: [3, 2] },
        { name: 'mode', task: 0 },
      ],
      each: [{ task: 3 }],
      rule: 'all_done',
    },
  ]);
});

test('defaults reach tasks, but a wait takes no timeout from them and no slot', async () => {
  const plan = await one({
    defaults: { retries: 2, retryDelay: '1m', timeout: Duration.fromObject({ minutes: 5 }), pool: pool('db', 4) },
    onFailure: webhook(secret('HOOK')),
    tasks: [
      task({ id: 'plain', run }),
      task({ id: 'own', retries: 0, queue: 'gpu', run }),
      task({ id: 'same', retries: 2, run }),
      sensor({ id: 'sensor', run }),
      waitFor({ dag: dag({ id: 'up', tasks: [] }), task: 'load', timeout: '1h', onTimeout: 'skip' }),
      approval({ id: 'approval' }),
    ],
  });
  const base = { retries: 2, retryDelay: 60_000, retryBackoff: 1, priority: 0, pool: 'db' };
  const waits = { retries: 0, retryDelay: 10_000, retryBackoff: 1, priority: 0 };
  const timed = { ...base, timeout: 300_000 };
  expect(plan.tasks.map((task) => policyOf(plan, task))).toEqual([
    timed,
    { ...timed, retries: 0, queue: 'gpu' },
    timed,
    base,
    { ...waits, timeout: 3_600_000 },
    waits,
  ]);
  expect(plan).toMatchObject({ policies: { length: 5 }, pools: [{ name: 'db', slots: 4 }], callbacks: ['onFailure'] });
  expect(plan.tasks[4]).toMatchObject({
    id: 'wait_for_up_load',
    waitFor: { dag: 'up', task: 'load' },
    onTimeout: 'skip',
  });
});

test('bounds are read in the zone, and a bare day as end includes that day', async () => {
  expect(
    await one({ schedule: '@daily', timezone: 'Asia/Kolkata', start: '2024-10-01', end: '2024-10-02' }),
  ).toMatchObject({
    schedule: { kind: 'cron', cron: '0 0 * * *', timezone: 'Asia/Kolkata' },
    start: Date.parse('2024-09-30T18:30Z'),
    end: Date.parse('2024-10-02T18:30Z') - 1,
    catchup: false,
    maxActiveRuns: 16,
  });
});

test('each kind of schedule', async () => {
  const start = '2024-10-01';
  expect((await one({ start, schedule: every('90m') })).schedule).toEqual({
    kind: 'every',
    every: 5_400_000,
    origin: Date.parse(start),
  });
  expect((await one({ start, schedule: at('0 9 * * mon-fri') })).schedule).toMatchObject({
    kind: 'at',
    cron: '0 9 * * MON-FRI',
  });
  expect((await one({ schedule: onAssets([asset('b'), asset('a')]) })).onAssets).toEqual({
    assets: ['a', 'b'],
    when: 'all',
  });
});

test('the same definition gives the same bytes however it is spelt, and other code another version', async () => {
  const clean = await one({
    schedule: cron('0 0 * * *', { except: ['2024-12-25', '2025-01-01'] }),
    timezone: 'Asia/Kolkata',
    start: '2024-10-01',
    delay: '90m',
  });
  const loose = {
    delay: ' 1 Hour 30 min',
    start: '1 Oct 2024',
    timezone: 'asia/kolkata ',
    schedule: cron(' @Daily', { except: ['2025/1/1', '25 dec 2024'] }),
  };
  expect(JSON.stringify(await one(loose))).toBe(JSON.stringify(clean));
  expect((await one({ ...loose, tasks: [task({ id: 't', run: () => 2 })] })).version).not.toBe(clean.version);
});

test("a changed key or secret's name is another version", async () => {
  const list = task({ id: 'list', run });
  const versionOf = async (key, name) =>
    (await one({ tasks: [task({ id: 't', inputs: { x: each(list, { key }), token: secret(name) }, run })] })).version;
  expect(new Set([await versionOf('a', 'A'), await versionOf('b', 'A'), await versionOf('a', 'B')]).size).toBe(3);
});

test('a chain at the limit of tasks compiles, and ids may be words of JavaScript', async () => {
  let last = task({ id: '__proto__', after: ['constructor'], run });
  for (let n = 2; n < 20_000; n++) last = task({ id: `t${n}`, inputs: { last }, run });
  const { tasks } = await one({ tasks: [last, task({ id: 'constructor', run })] });
  expect(tasks).toHaveLength(20_000);
  expect(tasks.slice(1).every(({ parents }, position) => parents[0] === position)).toBe(true);
});

test('params are checked against every schema, and their defaults are in the Plan', async () => {
  const limit = params(z.object({ limit: z.number().default(5) }));
  const tags = params(z.object({ tags: z.array(z.string()).default([]) }).refine(async () => true));
  const spec = dag({
    id: 'd',
    tasks: [task({ id: 'a', inputs: { limit }, run }), task({ id: 'b', inputs: { tags }, run })],
  });
  expect((await planOf(spec)).params.defaults).toEqual({ limit: 5, tags: [] });
  expect(await checkParams(spec, { limit: 1, tags: [], note: 'unused' })).toEqual([]);
  expect(await checkParams(spec, { limit: 1, labels: [] })).toEqual([expect.stringContaining('did you mean "tags"')]);
  expect(await checkParams(spec, { limit: 'x', tags: ['a', 1] })).toEqual([
    expect.stringMatching(/^params.limit: /),
    expect.stringMatching(/^params.tags\[1\]: /),
  ]);
  expect(await checkParams(spec, { limt: 1 })).toEqual([expect.stringContaining('did you mean "limit"')]);
  expect(await checkParams(spec, { tags: ['x'.repeat(300_000)] })).toEqual([
    expect.stringContaining('limit of 262144'),
  ]);
  expect(await checkParams(dag({ id: 'd', tasks: [] }), { a: 1 })).toEqual([expect.stringContaining('no task')]);
});
