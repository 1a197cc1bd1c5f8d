import { expect, test } from 'vitest';
import { LIMITS } from '../../../src/base/limits.js';
import { each, pool, workflow } from '../../../src/index.js';
import { drive, fails, mark, ok, step } from './driver.js';

const prepared = { state: 'prepared', args: [1] };
const call = (options = {}) => workflow({ id: 'call', type: 'send', taskQueue: 'billing', ...options });
const calls = (run) => run.sent('external');
const answer = (run, returned) => run.apply({ type: 'returned', id: calls(run).at(-1).id, returned });
const returnedIn = (run) => run.work('call').request.instances[0].returned;
const calling = async (options = {}, others = []) => (await drive([call(options), ...others])).end('call', prepared);

test('a call holds no worker, and what it returned survives lost workers and a renewal', async () => {
  const run = await calling();
  expect([run.running, run.states]).toEqual([[], { call: 'running' }]);
  expect(calls(run)).toMatchObject([{ call: { id: 'demo/2024-10-01T00:00:00.000Z/call/0.1', args: [1] } }]);
  answer(run, { result: 7 }).stop('call', 'lost').stop('call', 'unknown_task').renew().sleep();
  expect(returnedIn(run)).toEqual({ result: 7 });
  expect(run.end('call', ok(7)).report().tasks.call).toMatchObject({ state: 'success', attempts: 1, output: 7 });
  expect(calls(run)).toHaveLength(1);
  expect(JSON.stringify(run.record)).not.toContain('returned');
});

test('a retry calls again only if the call itself failed', async () => {
  const run = await calling({ retries: 2, retryDelay: '0s' });
  answer(run, { error: fails().error, retryable: true }).end('call', fails());
  expect(returnedIn(run)).toBeUndefined();
  answer(run.end('call', prepared), { result: 7 }).end('call', fails('The store is full.'));
  expect(returnedIn(run)).toEqual({ result: 7 });
  expect(calls(run).map(({ call }) => call.id.slice(-3))).toEqual(['0.1', '0.2']);
});

test('a rerun of an open run stops the call before it makes another', async () => {
  const run = (await calling()).rerun(['call']);
  expect([run.sent('abort').length, run.running]).toEqual([1, []]);
  answer(run, { result: 'too late' });
  expect(returnedIn(run)).toBeUndefined();
  expect(calls(run.end('call', prepared))[1].call.id).toMatch(/\/call\/1\.\d$/);
});

test('a mark stops the call, and the run ends once that has', async () => {
  const run = (await calling()).order(mark(['call'], 'success'));
  expect([run.sent('abort').length, run.report().state]).toEqual([1, 'running']);
  expect(answer(run, undefined).report().state).toBe('success');
});

test('arguments that come after a cancel start nothing', async () => {
  const run = (await drive([call(), step('tidy', { after: ['call'], teardown: true })])).apply({ type: 'cancelled' });
  run.end('call', prepared);
  expect([calls(run), run.states.call, run.running]).toEqual([[], 'cancelled', ['tidy']]);
});

test('it keeps one slot from its arguments to its outcome', async () => {
  const run = await drive([call({ pool: pool('billing', 1) })]);
  const claims = () => run.sent('claim').at(-1).claims;
  const [{ token }] = claims();
  run.apply({ type: 'granted', pool: 'billing', slots: 1, tokens: [token] }).end('call', prepared);
  answer(run, {});
  expect(run.work('call').id).toBe(token);
  expect(claims()).toHaveLength(1);
  run.end('call');
  expect(claims()).toEqual([]);
});

test('a run has a bounded number under way, and its other tasks go on', async () => {
  const most = LIMITS.externalCallsAtOnce;
  const run = await drive([call({ inputs: { n: each([...Array(most + 1).keys()]) } }), step('other')]);
  expect(run.running).toHaveLength(most + 1);
  expect(run.running).toContain('other');
  expect(run.ask('why', `call[${most}]`).why.message).toContain('as many calls to other applications as it may');
  expect(run.end('call[0]').running).toContain(`call[${most}]`);
});

test('arguments that used the idempotency key count as a use of it', async () => {
  const run = (await drive([call()])).end('call', { ...prepared, findings: { usedKey: true } });
  expect(answer(run, {}).end('call').record.tasks[0].usedKey).toBe(true);
});
