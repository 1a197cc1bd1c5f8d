import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { LIMITS } from '../../src/base/limits.js';
import { runId } from '../../src/protocol/names.js';
import { saveDocument } from '../../src/store/values.js';
import { day, stage } from '../client/stage.js';
import { testServer } from '../support/server.js';
import { storeOf } from '../support/temporal.js';

const { project, client, deploy, ran } = await stage(
  await testServer(),
  `import { createHash, randomBytes } from 'node:crypto';
  const hash = (text) => createHash('sha1').update(text).digest('hex');
  /** Text that does not compress, with its hash. */
  const noise = (bytes) => {
    const text = randomBytes(bytes * 0.75).toString('base64');
    return { text, hash: hash(text) };
  };
  const isWhole = (one) => one.hash === hash(one.text);
  const range = (length) => Array.from({ length }, (_, n) => n);
  const count = (id, all) => step(id, { inputs: { all } }, ({ inputs }) => inputs.all.filter(isWhole).length);
  const of = (id, ...tasks) => dag({ id, ...january, tasks });

  const huge = step('huge', {}, () => noise(${LIMITS.outputBytes - 1024}));
  const wide = range(60).map((n) => step('part' + n, {}, () => noise(100_000)));
  const items = step('items', { inputs: { n: t.each(range(60)) } }, () => noise(100_000));
  const relayed = step('relayed', { inputs: { one: t.each(items) }, batch: 7 }, ({ inputs }) => inputs.one);
  // Each is small enough to stay in the history, and together they are not.
  const small = step('small', { inputs: { n: t.each(range(100)) }, batch: 50 }, () => noise(12_000));
  const stored = step('stored', {}, ({ log }) => (log('kept'), noise(100_000)));
  const tooMany = step('list', {}, () => range(${LIMITS.itemsPerMap + 1}));
  export default [
    of('huge', count('count', [huge])),
    of('many', count('tasks', wide), count('map', relayed)),
    of('shared', ...range(12).map((n) => count('count' + n, small))),
    of('kept', count('count', [stored]), count('small_count', small)),
    of('output', count('count', [step('make', { retries: 2, retryDelay: '1h' }, () => 'x'.repeat(${LIMITS.outputBytes}))])),
    of('items', step('map', { inputs: { n: t.each(tooMany) }, retries: 2, retryDelay: '1h' })),
    of('params', step('read', { inputs: { all: t.params(z.object({ text: z.string().default('') })) }, produces: [t.asset('news')] },
      ({ inputs }) => inputs.all.text.length)),
  ];`,
);
await Promise.all([project.worker(), deploy()]);

const date = day(1);
const run = (dagId, options = {}) => client.trigger(dagId, { date, ...options }).then(() => client.wait(dagId, date));

describe.concurrent('consumers get whole', () => {
  test('an output just under the limit, which the report gives as a size', async ({ expect }) => {
    const { tasks } = await run('huge');
    expect(tasks.count.output).toBe(1);
    expect(tasks.huge.outputBytes).toBeGreaterThan(LIMITS.outputBytes - 1024);
  });

  test('many outputs of 100 KB, from tasks, items and batches', async ({ expect }) => {
    expect((await run('many')).tasks).toMatchObject({ tasks: { output: 60 }, map: { output: 60 } });
  });

  test('a megabyte of small outputs, in a dozen tasks that start at once', async ({ expect }) => {
    const { small, ...counts } = (await run('shared')).tasks;
    expect(Object.values(counts).map(({ output }) => output)).toEqual(Array(12).fill(100));
  });
});

describe.concurrent('past its limit', () => {
  test('an output fails its task with no retry', async ({ expect }) => {
    expect((await run('output')).tasks).toMatchObject({
      make: { state: 'failed', attempts: 1, error: expect.stringContaining('over the limit of 64 MB. Write the data') },
      count: { state: 'upstream_failed' },
    });
  });

  test('a list fails its map before any item starts', async ({ expect }) => {
    const error = expect.stringContaining('A map may have 200000 items, but "list" has 200001 elements.');
    expect((await run('items')).tasks.map).toMatchObject({ state: 'failed', attempts: 0, error });
  });

  test("params and an asset's data are refused, and nothing starts", async ({ expect }) => {
    const text = 'x'.repeat(LIMITS.paramsBytes);
    await expect(run('params', { params: { text } })).rejects.toThrow('at most 256 KB');
    await expect(client.emitAsset('news', { data: text.slice(-LIMITS.assetDataBytes) })).rejects.toThrow(
      'at most 16 KB',
    );
    expect(await client.runs({ dagId: 'params' })).toEqual([]);
    expect((await run('params', { params: { text: text.slice(20) } })).tasks.read.output).toBe(text.length - 20);
  });
});

test('pruning removes what no workflow has, and spares all that a rerun needs', async ({ expect }) => {
  await run('kept');
  await saveDocument(await storeOf(project), runId('kept', Date.parse(day(2))), '"orphan"');
  const entries = readdirSync(project.store, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
  for (const { parentPath, name } of entries) utimesSync(join(parentPath, name), 1, 1);
  for (const kind of ['logs', 'outputs', 'payloads']) {
    expect(entries.filter(({ parentPath }) => parentPath.match(`/dags/kept/[^/]+/${kind}`))).not.toEqual([]);
  }
  // An entry that names no workflow could never be pruned.
  expect(entries.filter(({ parentPath }) => parentPath.includes('/other/'))).toEqual([]);

  expect(await client.pruneStore({ olderThan: '1 day' })).toMatchObject({ removed: 1, bytes: '"orphan"'.length });
  await client.rerun('kept', date, { tasks: ['count', 'small_count'] });
  const { tasks } = await client.wait('kept', date);
  expect(tasks).toMatchObject({ count: { attempts: 2, output: 1 }, small_count: { attempts: 2, output: 100 } });
  expect(ran('kept', 'stored')).toHaveLength(1);
});
