import { describe, expect, test } from 'vitest';
import { asset, each, pool } from '../../../src/index.js';
import { LINE, requestAfter } from '../../../src/protocol/line.js';
import { drive, fails, mark, ok, step } from './driver.js';

/** A run of `first` and then these tasks, whose driver forms lines from when `first` has ended. */
async function afterFirst(define, options = {}) {
  const driver = await drive(define(step('first')), options);
  driver.run.formsLines = true;
  return driver.end('first');
}

function chain(parent, ids, options = {}) {
  for (const id of ids) parent = step(id, { inputs: { from: parent }, ...options[id] });
  return [parent];
}

const abc = (options = {}, dag = {}) => afterFirst((first) => chain(first, 'abc', options), dag);
const followers = (driver, id = 'a') => driver.work(id).request.line?.map(({ taskId }) => taskId);
const passed = (driver, ...outputs) =>
  outputs.map((json) => ({ outcome: driver.timed(ok(json)), version: driver.run.pass.plan.version }));

describe('a line', () => {
  test('holds the tasks that wait for nothing but the one before, up to its limit', async () => {
    expect(followers(await abc())).toEqual(['b', 'c']);
    const ids = Array.from({ length: 40 }, (_, index) => `t${index}`);
    expect(followers(await afterFirst((first) => chain(first, ids)), 't0')).toEqual(ids.slice(1, LINE.mostTasks));
  });

  test.each([
    ['a pool', { pool: pool('db', 1) }],
    ['another queue', { queue: 'gpu' }],
    ['another rule', { rule: 'all_done' }],
    ['a process of its own', { isolate: true }],
    ['a teardown', { teardown: true }],
    ['items', { after: [each([1, 2])] }],
  ])('ends before a task with %s', async (_, c) => {
    expect(followers(await abc({ c }))).toEqual(['b']);
  });

  test('ends at a task that produces an asset, or that has two children', async () => {
    expect(followers(await abc({ b: { produces: [asset('rows')] } }))).toEqual(['b']);
    const forked = await afterFirst((first) => {
      const [b] = chain(first, 'ab');
      return [...chain(b, 'c'), ...chain(b, 'd')];
    });
    expect(followers(forked)).toEqual(['b']);
  });

  test('is not formed under maxParallel, or after a long task', async () => {
    expect(followers(await abc({}, { maxParallel: 4 }))).toBeUndefined();
    const driver = await drive(chain(step('first'), 'abc'));
    driver.run.formsLines = true;
    driver.end('first', { ...ok(), endedAt: driver.now + LINE.lastsMs });
    expect(followers(driver)).toBeUndefined();
  });

  test.each([
    ['the same code', (version) => ({ version })],
    ['other code', () => ({ version: 'other' })],
  ])('gives a follower the request that the run would have sent, on %s', async (_, code) => {
    const driver = await abc({ b: { timeout: '1m' } });
    const result = { outcomes: [driver.timed(ok(7))], ...code(driver.run.pass.plan.version) };
    const work = driver.work('a');
    const { request } = requestAfter(work.request, result);
    driver.settle(work, { result });
    expect({ ...request, job: 0 }).toEqual({ ...driver.work('b').request, job: 0 });
  });

  test('records each task that passed, and blames a failure on the last', async () => {
    const driver = await abc();
    driver.settle(driver.work('a'), { result: { passed: passed(driver, 1), outcomes: [driver.timed(fails())] } });
    expect(driver.report({ detail: 'full' }).tasks).toMatchObject({
      a: { state: 'success', output: 1, attempts: 1 },
      b: { state: 'failed', attempts: 1 },
      c: { state: 'upstream_failed', attempts: 0 },
    });
  });

  test('whose worker is lost goes on from the task after those in its last heartbeat', async () => {
    const driver = await abc();
    driver.settle(driver.work('a'), { stopped: 'lost', result: { passed: passed(driver, 1, 2), outcomes: [] } });
    expect(driver.running).toEqual(['c']);
    expect(driver.work('c').request).toMatchObject({
      inputs: { from: { json: 2 } },
      instances: [{ attempt: 1, restarted: true }],
    });
  });

  test('never takes the result of a task for that of the next, when a heartbeat got no reply', async () => {
    const driver = await abc();
    const work = driver.work('a');
    driver.apply({ type: 'line_closed', id: work.id, passed: passed(driver, 1) });
    driver.settle(work, { result: { outcomes: [driver.timed(ok(1))] } });
    expect(driver.states).toMatchObject({ a: 'success', b: 'running', c: 'pending' });
    expect(driver.running).toEqual(['b']);
  });

  test('keeps what passed before a cancel, and its teardown waits for it', async () => {
    const driver = await afterFirst((first) => [step('clean', { after: chain(first, 'abcd'), teardown: true })]);
    driver.apply({ type: 'cancelled' });
    expect(driver.running).toEqual(['a']);
    driver.settle(driver.work('a'), { stopped: 'aborted', result: { passed: passed(driver, 1, 2), outcomes: [] } });
    expect(driver.states).toMatchObject({ a: 'success', b: 'success', c: 'cancelled', d: 'cancelled' });
    expect(driver.running).toEqual(['clean']);
  });

  test('holds a mark back until it has closed, and nothing starts meanwhile', async () => {
    const driver = await afterFirst((first) => [...chain(first, 'abc'), step('y', { after: [step('x')] })]);
    const work = driver.work('a');
    driver.order(mark(['y'], 'failed')).order(mark(['b'], 'failed'));
    expect(driver.sent('close_line')).toEqual([{ type: 'close_line', id: work.id }]);
    driver.end('x');
    expect(driver.started).not.toContain('y');

    driver.apply({ type: 'line_closed', id: work.id, passed: passed(driver, 1) });
    expect(driver.states).toMatchObject({ a: 'success', b: 'failed', c: 'upstream_failed', y: 'failed' });
    expect(driver.sent('abort')).toEqual([{ type: 'abort', id: work.id }]);
  });

  test('does not keep a mark from stopping another task, nor let a cancel overtake it', async () => {
    const driver = await afterFirst((first) => [...chain(first, 'abc'), step('x'), step('y')]);
    const [a, x, y] = [...'axy'].map((id) => driver.work(id));
    driver.order(mark(['x'], 'success'));
    expect(driver.sent('abort').map(({ id }) => id)).toEqual([x.id]);
    driver.apply({ type: 'cancelled' });
    expect(driver.sent('abort').map(({ id }) => id)).toEqual([x.id, y.id, a.id]);
    for (const work of [x, y, a]) driver.settle(work, { stopped: 'aborted', result: { outcomes: [] } });
    expect(driver.states).toMatchObject({ x: 'success', y: 'cancelled', a: 'cancelled', c: 'cancelled' });
    expect(driver.started).toHaveLength(4);
  });

  test('that a stray signal has closed still gives its first task its own result', async () => {
    const driver = await abc();
    const work = driver.work('a');
    driver.apply({ type: 'line_closed', id: work.id });
    driver.settle(work, { result: { passed: passed(driver, 1, 2), outcomes: [driver.timed(ok(3))] } });
    expect(driver.work('b').request.inputs).toEqual({ from: { json: 1 } });
  });
});
