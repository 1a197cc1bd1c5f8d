import { describe, expect, test } from 'vitest';
import { compileDag, planOf } from '../../../src/define/compile/compile.js';
import { approval, dag, task, webhook } from '../../../src/index.js';
import { simulate } from '../../../src/testing/index.js';
import { decision, drive, fails, mark, ok, step, valueOf } from './driver.js';

const approved = { type: 'decided', task: 'sign', decision: { action: 'approved', by: 'Ada', at: 'noon', note: 'ok' } };

function gated(message: unknown = () => '') {
  const draft = step('draft');
  const sign = approval({ id: 'sign', inputs: { draft }, message, onWaiting: () => {}, timeout: '1h' });
  return drive([step('post', { inputs: { sign } })]);
}

describe('an approval’s message', () => {
  test('that is text needs no worker', async () => {
    const driver = (await gated('Go?')).end('draft');
    expect(driver.running).toEqual(['onWaiting']);
    expect(driver.alerts).toMatchObject([
      { event: 'task_waiting', message: 'Go?', text: expect.stringMatching(/"sign" is waiting for approval: Go\?$/) },
    ]);
  });

  test('keeps its pass in an alert that is sent again after a rerun', async () => {
    const driver = (await gated('Go?')).end('draft').rerun(['draft']).stop('onWaiting', 'draining');
    expect(driver.work('onWaiting').request.alert).toMatchObject({ attempt: 1, rerun: 0 });
  });

  test('must be there before anyone can approve, and approves nothing itself', async () => {
    const driver = (await gated()).end('draft').apply(approved).end('sign', ok('Pay 3?')).end('onWaiting').renew();
    expect(driver.report().tasks.sign).toMatchObject({ state: 'waiting', attempts: 1, message: 'Pay 3?' });
    expect(driver.sleep()).toBe(3_600_000);
    expect(driver.states).toMatchObject({ sign: 'failed', post: 'upstream_failed' });
  });

  test('that fails asks nobody', async () => {
    const driver = (await gated()).end('draft').end('sign', fails());
    expect(driver.report().state).toBe('failed');
    expect(driver.alerts).toEqual([]);
  });

  test('that comes after a cancel asks nobody', async () => {
    const driver = (await gated()).end('draft').apply({ type: 'cancelled' }).end('sign', ok('Pay?'));
    expect(driver.report().state).toBe('cancelled');
    expect(driver.alerts).toEqual([]);
  });

  test('is made again if what it describes is rerun meanwhile', async () => {
    const driver = (await gated()).end('draft', ok(1)).rerun(['draft'], { descendants: false });
    driver.end('sign', ok('Pay 1?')).end('draft', ok(2));
    expect(await valueOf(driver.work('sign').request.inputs.draft)).toBe(2);
    expect(driver.end('sign', ok('Pay 2?')).alerts).toMatchObject([{ message: 'Pay 2?' }]);
  });
});

describe('an approval’s output', () => {
  const given = (driver) => valueOf(driver.work('post').request.inputs.sign);

  test('is its decision, which is all that a record keeps', async () => {
    const driver = (await gated('Go?')).end('draft').apply(approved);
    expect(await given(driver)).toEqual({ by: 'Ada', at: 'noon', note: 'ok' });
    expect(driver.finish().record.tasks[1].output).toBeUndefined();
    expect(await given(driver.again(['post']))).toEqual({ by: 'Ada', at: 'noon', note: 'ok' });
  });

  test('is the mark, if it was marked', async () => {
    const driver = (await gated('Go?')).end('draft').order(mark(['sign'], 'success'));
    expect(await given(driver)).toEqual({ by: decision.by, at: decision.at });
  });
});

describe('in simulate', () => {
  async function pay(message: unknown) {
    const alerts = [];
    const total = task({ id: 'total', run: () => 30 });
    const sign = approval({ id: 'sign', inputs: { total }, message, onWaiting: webhook('https://hooks.invalid/a') });
    const post = task({ id: 'post', inputs: { sign }, run: ({ inputs }) => inputs.sign.by });
    const mocks = { sign: ({ inputs }) => inputs.total < 50 };
    const run = await simulate(dag({ id: 'pay', tasks: [post] }), { mocks, onAlert: (alert) => alerts.push(alert) });
    return { ...run.tasks, alerts };
  }

  test('the message is made, the alert is seen, and a mock decides by the inputs', async () => {
    expect(await pay(({ inputs }) => `Pay ${inputs.total}?`)).toMatchObject({
      sign: { state: 'success', message: 'Pay 30?' },
      post: { output: 'mock' },
      alerts: [{ message: 'Pay 30?', link: expect.stringMatching(/\/tasks\/sign$/) }],
    });
  });

  test('a long message says that it was cut, and one that is not text fails', async () => {
    const { message } = (await pay(() => 'x'.repeat(50_000))).sign;
    expect([message.length, message.slice(-9)]).toEqual([4000, 'was cut.)']);
    expect((await pay(() => 5)).sign).toMatchObject({ state: 'failed', error: expect.stringContaining('a string') });
  });
});

describe('defaults', () => {
  const daily = { id: 'daily', schedule: '@daily', start: '2024-01-01' };

  test('give callbacks to the tasks that have none, and a task’s alert names its owner', async () => {
    const calls = [];
    const heard = (name) => (alert) => void calls.push(`${name} ${alert.task} ${alert.owner}`);
    const run = () => Promise.reject(new Error('no'));
    const first = task({ id: 'first', owner: 'ada', description: 'Loads it.', retries: 1, run });
    const second = task({ id: 'second', after: [first], rule: 'all_done', onFailure: heard('own'), run });
    const defaults = { onFailure: heard('failure'), onRetry: heard('retry') };
    const { tasks } = await simulate(dag({ ...daily, owner: 'data', defaults, tasks: [second] }));
    expect(calls).toEqual(['retry first ada', 'failure first ada', 'own second data']);
    expect(tasks.first).toMatchObject({ owner: 'ada', description: 'Loads it.' });
  });

  test('give dependsOnPast unless a task opts out, and need a schedule for it', async () => {
    const options = { defaults: { dependsOnPast: true }, tasks: [step('a'), step('b', { dependsOnPast: false })] };
    const { tasks } = await planOf(dag({ ...daily, ...options }));
    expect(tasks.map(({ dependsOnPast }) => dependsOnPast)).toEqual([true, undefined]);
    const { faults } = await compileDag(dag({ id: 'manual', ...options }));
    expect(faults).toMatchObject([{ cause: expect.stringContaining('`defaults.dependsOnPast` needs a previous') }]);
  });
});
