import { describe, expect, test } from 'vitest';
import { each } from '../../../src/index.js';
import { LIMITS } from '../../../src/base/limits.js';
import { drive, fails, ok, skips, step, valueOf } from './driver.js';

const list = step('list');
const first = step('first', { inputs: { x: each(list) } });
const second = step('second', { inputs: { x: each(first) } });
const double = ({ item }) => ok(item.inputs.x.json * 2);
const itemStates = (driver, id) => driver.report().tasks[id].items.map(({ state }) => state);

test('the output is aligned with the list, in whatever order the items end', async () => {
  const driver = await drive([step('sum', { inputs: { all: second } })]);
  driver.finish({ list: ok([1, 2, 3]), first: double, second: double }, (works) => works.at(-1));
  expect(await valueOf(driver.requests.at(-1).inputs.all)).toEqual([4, 8, 12]);
  expect(driver.report().tasks.second).toMatchObject({ output: [4, 8, 12], attempts: 1, itemCounts: { success: 3 } });
});

test('a chained item does not wait for the other items', async () => {
  const driver = (await drive([second])).end('list', ok([1, 2])).end('first[1]', ok(4));
  expect(driver.running).toEqual(['first[0]', 'second[1]']);
  expect(driver.requests.at(-1).instances[0].item).toMatchObject({
    inputs: { x: { json: 4 } },
    parents: { first: 'success' },
  });
});

test('chained items also wait for the parents that they share', async () => {
  const driver = await drive([step('load', { after: [each(first), step('schema')] })]);
  expect(driver.end('list', ok([1, 2])).end('first[0]').running).toEqual(['schema', 'first[1]']);
  expect(driver.end('schema').running).toEqual(['first[1]', 'load[0]']);
});

test.each([first, 'first'])('chained items wait for all of a source that is also in `after` (%#)', async (whole) => {
  const driver = await drive([step('load', { inputs: { x: each(first) }, after: [whole] })]);
  expect(driver.end('list', ok([1, 2])).end('first[0]').running).toEqual(['first[1]']);
  expect(driver.end('first[1]').running.toSorted()).toEqual(['load[0]', 'load[1]']);
});

test('two mapped tasks in a row succeed on an empty list, and so does a handler', async () => {
  const handler = step('handler', { after: [each(first)], rule: 'one_failed' });
  const report = (await drive([second, handler])).finish({ list: ok([]) }).report();
  const empty = { state: 'success', output: [], items: [] };
  expect(report).toMatchObject({ state: 'success', tasks: { first: empty, second: empty, handler: empty } });
});

test.each([
  [skips, 'skipped', 'success'],
  [fails(), 'upstream_failed', 'failed'],
])('with no list, a consumer does not run even under all_done', async (outcome, state, run) => {
  const consumer = step('consumer', { inputs: { x: each(list) }, rule: 'all_done' });
  const next = step('next', { inputs: { x: each(consumer) }, rule: 'all_done' });
  const driver = (await drive([next])).finish({ list: outcome });
  expect(driver.states).toMatchObject({ consumer: state, next: state });
  expect(driver.report().state).toBe(run);
});

test('only the handler of the item that failed runs', async () => {
  const driver = await drive([step('handler', { after: [each(first)], rule: 'one_failed' })]);
  driver.finish({ list: ok([0, 1, 2, 3]), 'first[0]': fails() });
  expect(itemStates(driver, 'handler')).toEqual(['success', 'skipped', 'skipped', 'skipped']);
  expect(driver.report().tasks.first.error).toBe('1 of 4 items failed. first[0]: boom');
});

test('each item counts as a parent of what follows the whole map', async () => {
  const after = (rule) => step(rule, { inputs: { all: first }, rule });
  const driver = await drive(['all_success', 'none_failed', 'one_failed'].map(after));
  driver.finish({ list: ok([1, 2]), 'first[0]': skips, first: double });
  expect(driver.states).toMatchObject({ first: 'success', all_success: 'skipped', one_failed: 'skipped' });
  expect(driver.report().tasks.all_success.reason).toMatch(/^"first\[0\]" was skipped/);
  expect(await valueOf(driver.requests.at(-1).inputs.all)).toEqual([undefined, 4]);
});

test('a task that tolerates failures gets the results that there are', async () => {
  const driver = await drive([step('collect', { inputs: { all: first }, rule: 'all_done' })]);
  driver.finish({ list: ok([1, 2]), 'first[1]': fails(), first: double });
  expect(await valueOf(driver.requests.at(-1).inputs.all)).toEqual([2, undefined]);
});

test('items have their own retries, and their keys pass down a chain', async () => {
  const match = step('match', { inputs: { m: each(list, { key: String }) }, retries: 1 });
  const driver = await drive([step('post', { inputs: { m: each(match) } })]);
  driver.finish({ list: ok(['acme', '__proto__']), 'match[acme]': ({ attempt }) => (attempt === 1 ? fails() : ok()) });
  const { tasks } = driver.report();
  expect(tasks.match.items).toMatchObject([
    { key: 'acme', attempts: 2 },
    { key: '__proto__', attempts: 1 },
  ]);
  expect(tasks.post.items.map(({ key }) => key)).toEqual(['acme', '__proto__']);
});

test('several lists are zipped, and a stored one is mapped over without being read', async () => {
  const driver = await drive([step('pair', { inputs: { x: each(list), y: each(['a', 'b']) } })]);
  driver.end('list', { state: 'success', output: { ref: 'doc', bytes: 4_000_000, length: 2 } });
  expect(driver.requests.at(-1).instances[0].item.inputs).toEqual({
    x: { ref: 'doc', path: [1], bytes: 2_000_000 },
    y: { json: 'b' },
  });
});

test.each([
  ['is not a list', ok({ a: 1 }), /needs a list, but "list" returned \{"a":1\}/],
  ['is nothing', ok(), /needs a list, but "list" returned nothing/],
  ['has another length', ok([1, 2, 3]), /"list" has 3, the literal list has 2/],
  ['repeats a key', ok(['a', 'a']), /Elements 0 and 1 have the same key, "a"/],
])('the task fails if its source %s', async (_, outcome, message) => {
  const driver = await drive([
    step('map', { inputs: { x: each(list, { key: String }), y: each([1, 2]) }, retries: 2 }),
  ]);
  expect(driver.finish({ list: outcome }).report().tasks.map).toMatchObject({
    state: 'failed',
    attempts: 0,
    error: expect.stringMatching(message),
  });
});

test('a list past the limit is refused at once', async () => {
  const output = { ref: 'doc', bytes: 9_000_000, length: LIMITS.itemsPerMap + 1 };
  const driver = (await drive([first])).end('list', { state: 'success', output });
  expect(driver.report().tasks.first.error).toMatch(/may have 200000 items, but "list" has 200001/);
});

describe('a batch', () => {
  const batched = () => drive([step('map', { inputs: { x: each([1, 2, 3, 4, 5]) }, batch: 4, retries: 1 })]);

  test('keeps states and retries per item', async () => {
    const driver = (await batched()).end('map[0]', ok(), fails(), skips, ok()).end('map[4]');
    expect(itemStates(driver, 'map')).toEqual(['success', 'up_for_retry', 'skipped', 'success', 'success']);
    driver.sleep();
    expect(driver.requests.at(-1).instances).toMatchObject([{ attempt: 2, item: { index: 1 } }]);
  });

  test('resumes after its last heartbeat, and the item that was running goes alone', async () => {
    const driver = (await batched()).end('map[4]').stop('map[0]', 'lost', ok(2));
    const batches = [...driver.flight.values()].map(({ request }) => request.instances.map(({ item }) => item.index));
    expect(batches).toEqual([[1], [2, 3]]);
    expect(driver.finish({ map: double }).report().tasks.map.output.slice(0, 4)).toEqual([2, 4, 6, 8]);
  });
});

test('100,000 items take a few bytes each, and so do their errors past the first few', async () => {
  const numbers = Array.from({ length: 100_000 }, (_, index) => index);
  const map = step('map', { inputs: { x: each(list) }, batch: 1000 });
  const driver = await drive([step('sum', { inputs: { all: map } })]);
  driver.finish({ list: ok(numbers), map: double });
  expect(driver.requests.at(-1).inputs.all.json).toEqual(numbers.map((number) => number * 2));
  expect(JSON.stringify(driver.record).length).toBeLessThan(40 * numbers.length);

  const failed = (await drive([map])).finish({ list: ok(numbers.slice(0, 1000)), map: fails() });
  expect(failed.ask('task', 'map[0]').report.history[0].error.stack).toBeDefined();
  expect(failed.ask('task', 'map[999]').report.history[0].error).toEqual({ name: 'Error', message: 'boom' });
});

test(
  '200,000 items are soon passed over for the last item of a map that they all need',
  { timeout: 60_000 },
  async () => {
    const map = step('map', { inputs: { x: each(list) }, batch: 1000 });
    const driver = await drive([step('share', { inputs: { x: each(map), all: map } })]);
    driver.finish({ list: ok(Array(200_000).fill(0)), 'map[199999]': skips });
    expect(driver.report({ detail: 'brief' }).tasks.share.itemCounts).toEqual({ skipped: 200_000 });
  },
);

test('a chain of 10,000 tasks and a join of 1,000 end, with no recursion', async () => {
  const chain = Array.from({ length: 10_000 }, (_, n) => step(`t${n}`, { after: n > 0 ? [`t${n - 1}`] : [] }));
  const driver = await drive([...chain, step('join', { after: chain.slice(-1000), rule: 'all_done' })]);
  const { states } = driver.finish({ t5: fails() });
  expect([states.t4, states.t9999, states.join]).toEqual(['success', 'upstream_failed', 'success']);
  expect(driver.ask('why', 't9999').why.message).toContain('mend "t5"');
  expect(driver.requests[0].inlineLimit).toBe(256);
});
