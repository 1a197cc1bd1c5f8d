import { expect, test } from 'vitest';
import { approval, each, pool, sensor, waitFor, when } from '../../../src/index.js';
import { drive, fails, notYet, ok, skips, step } from './driver.js';

const daily = { schedule: '@daily', start: '2024-01-01' };
const below = (options = {}) => [step('up'), step('x', { after: ['up'], ...options })];
const same = (driver) => driver;

test.each([
  ['parent', below(), same, '"x" is waiting for "up" to end; `tempodag why demo 2024-10-01 up` says'],
  [
    'rule',
    below(),
    (d) => d.end('up', fails()),
    '"up" failed, and the rule all_success needs every parent to succeed; mend "up"',
  ],
  [
    'rule',
    below({ rule: 'one_failed' }),
    (d) => d.end('up'),
    '"up" succeeded, and the rule one_failed needs a parent to fail',
  ],
  [
    'branch',
    [step('x', { after: [when(step('up'), 'full')] })],
    (d) => d.end('up', ok('quick')),
    'returns "full", and that task returned "quick"',
  ],
  [
    'retry_delay',
    [step('x', { retries: 2, retryDelay: '5m' })],
    (d) => d.end('x', fails()),
    'retry 1 of 2 is due at 2024-10-02 00:05',
  ],
  [
    'sensor',
    [sensor({ id: 'x', run: () => false, every: '30s' })],
    (d) => d.end('x', notYet),
    'checks every 30s, next at 2024-10-02 00:00:30',
  ],
  ['approval', [approval({ id: 'x' })], same, '`tempodag approve demo 2024-10-01 x`'],
  ['past', [step('x', { dependsOnPast: true })], same, 'has not succeeded in the latest earlier run'],
  ['wait_for', [waitFor({ id: 'x', dag: 'hourly' })], same, 'the DAG "hourly" to succeed'],
  ['pool', [step('x', { pool: pool('db', 1) })], same, 'a slot in the pool "db"'],
  ['unknown_task', [step('x')], (d) => d.stop('x', 'unknown_task'), 'the workers have not loaded this DAG'],
  ['running', [step('x')], same, '`tempodag logs demo 2024-10-01 x --follow`'],
  ['running', [step('x')], (d) => d.apply({ type: 'cancelled' }), 'is being stopped because the run was cancelled'],
  ['ended', [step('x')], (d) => d.end('x', skips), 'was skipped (nothing to do)'],
  [
    'ended',
    [step('x', { inputs: { n: each([1]) } })],
    (d) => d.end('x[0]', fails()),
    "`tempodag logs demo 2024-10-01 'x[0]'`",
  ],
])('%s is explained (%#)', async (cause, tasks, act, text) => {
  const { why } = act(await drive(tasks, daily)).ask('why', 'x');
  expect(why).toMatchObject({ cause, task: 'x', message: expect.stringContaining(text) });
});

test('a task held back by maxParallel says so', async () => {
  const { why } = (await drive([step('a'), step('b')], { maxParallel: 1 })).ask('why', 'b');
  expect(why).toMatchObject({ cause: 'max_parallel', message: expect.stringContaining('maxParallel of 1') });
});

test('a run is explained by what needs a person, and a map by its items', async () => {
  const driver = await drive([step('map', { inputs: { n: each([1, 2]) }, retries: 1 }), approval({ id: 'gate' })]);
  expect(driver.end('map[1]', fails()).ask('why').why).toMatchObject({ cause: 'approval', task: 'gate' });
  expect(driver.ask('why', 'map').why).toMatchObject({ cause: 'retry_delay', task: 'map[1]' });
});

test('a failed run names its first failure', async () => {
  const { why } = (await drive(below(), daily)).finish({ up: fails() }).ask('why');
  expect(why.message).toBe(
    'The run failed (Task "up" failed: boom); mend that, then run the rest with `tempodag rerun demo 2024-10-01 --failed`.',
  );
});

test('work that no worker has taken up is queued, and its queue is in doubt unless it runs something else', async () => {
  const driver = await drive([step('a'), step('b'), step('train', { queue: 'gpu', inputs: { n: each([1]) } })]);
  const started = { [driver.work('a').id]: driver.now };
  expect(driver.ask('states', undefined, started)).toEqual({ a: 'running', b: 'queued', train: 'queued' });
  expect(driver.ask('why', undefined, started).unserved).toMatchObject([{ queue: 'gpu', task: 'train[0]' }]);
});
