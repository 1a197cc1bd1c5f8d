import { describe, expect, test } from 'vitest';
import { isOver } from '../../../src/core/run/run.js';
import { approval, asset, when } from '../../../src/index.js';
import { drive, Driver, fails, mark, ok, plan, skips, step, T0, valueOf } from './driver.js';

const noop = () => {};

test('a run is reported as the interface describes it', async () => {
  const calculate = step('calculate');
  const check = step('check', { inputs: { summary: calculate }, retries: 2, retryDelay: '1m' });
  const driver = (await drive([check])).finish({ calculate: ok({ total: -10 }), check: fails('invalid summary') });
  const at = (minutes) => new Date(T0 + minutes * 60_000).toISOString();
  const { version } = driver.run.pass.plan;
  expect(driver.report()).toStrictEqual({
    dagId: 'demo',
    runId: 'demo/2024-10-01T00:00:00.000Z',
    state: 'failed',
    kind: 'manual',
    logicalDate: '2024-10-01T00:00:00.000Z',
    timezone: 'UTC',
    interval: { start: '2024-10-01T00:00:00.000Z', end: at(0) },
    version,
    rerun: 0,
    startedAt: at(0),
    endedAt: at(2),
    tasks: {
      calculate: { state: 'success', attempts: 1, version, output: { total: -10 }, startedAt: at(0), endedAt: at(0) },
      check: { state: 'failed', attempts: 3, version, error: 'invalid summary', startedAt: at(0), endedAt: at(2) },
    },
  });
  expect(await valueOf(driver.requests[1].inputs.summary)).toEqual({ total: -10 });
});

test('ids that are also names of Object members are only text', async () => {
  const first = step('__proto__');
  const driver = (await drive([step('constructor', { inputs: { toString: first } })])).finish();
  expect(Object.keys(driver.report().tasks)).toEqual(['__proto__', 'constructor']);
  expect(Object.entries(driver.requests[1].parents)).toEqual([['__proto__', 'success']]);
});

test('ready tasks start by priority and then by age, within maxParallel', async () => {
  const tasks = [step('a'), step('b'), step('c', { priority: 5 }), step('d', { after: ['c'], priority: 1 })];
  const driver = await drive(tasks, { maxParallel: 1 });
  expect(driver.running).toEqual(['c']);
  expect(driver.finish().started).toEqual(['c', 'd', 'a', 'b']);
});

test('allowFailure keeps the run from failing, and a clean-up cannot', async () => {
  const tasks = (allowFailure) => [
    step('a', { allowFailure }),
    step('b', { after: ['a'] }),
    step('tidy', { after: ['b'], teardown: true }),
  ];
  const allowed = (await drive(tasks(true))).finish({ a: fails() });
  expect(allowed.states).toEqual({ a: 'failed', b: 'upstream_failed', tidy: 'success' });
  expect(allowed.report().state).toBe('success');
  expect((await drive(tasks(false))).finish({ a: fails() }).report().state).toBe('failed');
});

test('when() compares values whatever the order of their keys', async () => {
  const mode = step('mode');
  const tasks = [
    step('yes', { after: [when(mode, { a: 1, b: 2 })] }),
    step('no', { after: [when(mode, 'x')], rule: 'always' }),
  ];
  const driver = await drive(tasks);
  expect(driver.running).toEqual(['mode']);
  expect(driver.finish({ mode: ok({ b: 2, a: 1 }) }).states).toMatchObject({ yes: 'success', no: 'skipped' });
});

describe('retries', () => {
  test('back off up to their ceiling, and free their place meanwhile', async () => {
    const flaky = step('flaky', { retries: 4, retryDelay: '10s', retryBackoff: 2, maxRetryDelay: '30s', priority: 1 });
    const driver = await drive([flaky, step('other')], { maxParallel: 1 });
    expect(driver.end('flaky', fails()).running).toEqual(['other']);
    expect(driver.report().tasks.flaky).toMatchObject({ state: 'up_for_retry', attempts: 1, error: 'boom' });
    const delays = [driver.end('other').renew().sleep()];
    for (let retry = 0; retry < 3; retry++) delays.push(driver.end('flaky', fails()).sleep());
    expect(delays).toEqual([10_000, 20_000, 30_000, 30_000]);
    const { flaky: report } = driver.end('flaky').report({ detail: 'history' }).tasks;
    expect(report.error).toBeUndefined();
    expect(report.history.map(({ attempt, state }) => `${attempt} ${state}`).slice(3)).toEqual([
      '4 failed',
      '5 success',
    ]);
  });

  test('end at an error that is not retryable', async () => {
    const driver = (await drive([step('a', { retries: 3 })])).finish({ a: fails('no', false) });
    expect(driver.report().tasks.a).toMatchObject({ state: 'failed', attempts: 1 });
  });

  test('are not used by a lost worker, and nobody is alerted', async () => {
    const driver = await drive([step('a', { onFailure: noop, onRetry: noop })], { onFailure: noop });
    driver.stop('a', 'lost').stop('a', 'draining').stop('a', 'lost');
    expect(driver.requests.at(-1)).toMatchObject({ isolate: true, instances: [{ attempt: 1 }] });
    expect(driver.finish().report().tasks.a).toMatchObject({ state: 'success', attempts: 1 });
    expect(driver.alerts).toEqual([]);
  });

  test('cannot save a task that loses its process three times', async () => {
    const driver = (await drive([step('a', { retries: 5 })])).stop('a', 'lost').stop('a', 'lost').stop('a', 'lost');
    expect(driver.report().tasks.a).toMatchObject({ state: 'failed', error: expect.stringMatching(/process 3 times/) });
  });

  test('are not at stake while a silent worker swallows the task, unless that never ends', async () => {
    const driver = await drive([step('a')]);
    for (let count = 0; count < 6; count++) driver.stop('a', 'unheard');
    expect(driver.requests.at(-1).isolate).toBeUndefined();
    driver.stop('a', 'unheard').stop('a', 'unheard');
    expect(driver.report().tasks.a).toMatchObject({ state: 'running', attempts: 1 });
    expect(driver.stop('a', 'unheard').report().tasks.a.error).toMatch(/process 3 times/);
  });

  test('are not used by a worker that lacks the task, which is asked less and less often', async () => {
    const driver = await drive([step('a')]);
    const delays = Array.from({ length: 7 }, () => driver.stop('a', 'unknown_task').sleep() / 1000);
    expect(delays).toEqual([1, 2, 4, 8, 10, 10, 10]);
    expect(driver.finish().report().tasks.a).toMatchObject({ state: 'success', attempts: 1 });
  });
});

describe('a run that is stopped', () => {
  const tasks = () => [step('a'), step('b', { after: ['a'] }), step('tidy', { after: ['b'], teardown: true })];

  test('runs its teardown once the running tasks have stopped', async () => {
    const driver = (await drive(tasks(), { onFailure: noop })).apply({ type: 'cancelled' });
    expect(driver.sent('abort')).toEqual([{ type: 'abort', id: driver.work('a').id }]);
    expect(driver.running).toEqual(['a']);
    expect(driver.stop('a', 'aborted').running).toEqual(['tidy']);
    expect(driver.finish().states).toEqual({ a: 'cancelled', b: 'cancelled', tidy: 'success' });
    expect(driver.report().state).toBe('cancelled');
    expect(driver.alerts).toEqual([]);
  });

  test('keeps and announces a result that arrives before the task has heard', async () => {
    const driver = (await drive([step('a', { produces: [asset('orders')] }), step('b', { after: ['a'] })]))
      .apply({ type: 'cancelled' })
      .end('a');
    expect(driver.states).toEqual({ a: 'success', b: 'cancelled' });
    expect(driver.sent('announce').map(({ event }) => event.id)).toEqual([`demo/2024-10-01T00:00:00.000Z/0/a/${T0}`]);
  });

  test('fails at its timeout, with one alert', async () => {
    const driver = await drive(tasks(), { timeout: '1h', onFailure: noop });
    expect(driver.sleep()).toBe(3_600_000);
    const report = driver.stop('a', 'aborted').finish().report();
    expect(report).toMatchObject({ state: 'failed', error: 'The run timed out after 1h.' });
    expect(report.tasks.tidy.state).toBe('success');
    expect(driver.alerts.map(({ text }) => text)).toEqual([
      'demo 2024-10-01 00:00 failed. The run timed out after 1h.',
    ]);
  });
});

describe('callbacks', () => {
  test('hear of each retry, the last failure and the run', async () => {
    const load = step('load', { retries: 1, retryDelay: '1m', onRetry: noop, onFailure: noop });
    const failure = fails('disk full');
    failure.error.details = { free: 0 };
    const driver = (await drive([load], { owner: 'data', onFailure: noop, onSuccess: noop })).finish({ load: failure });
    expect(driver.alerts.map(({ event, text }) => [event, text])).toEqual([
      ['task_retry', 'demo 2024-10-01 00:00: task "load" failed on attempt 1 and will be retried in 1m: disk full'],
      ['task_failure', 'demo 2024-10-01 00:00: task "load" failed on attempt 2: disk full'],
      ['failure', 'demo 2024-10-01 00:00 failed. Task "load" failed: disk full'],
    ]);
    const fields = {
      state: 'failed',
      owner: 'data',
      task: 'load',
      attempt: 2,
      error: 'disk full',
      details: { free: 0 },
    };
    expect(driver.alerts[2]).toMatchObject(fields);
  });

  const DOWN = { name: 'Error', message: 'HTTP 500' };

  test('are handed on when they fail, so that the run is over, and never change the state', async () => {
    const driver = (await drive([step('a')], { onSuccess: noop })).end('a', skips).stop('onSuccess', DOWN);
    expect([isOver(driver.run), driver.report().state]).toEqual([true, 'success']);
    expect(driver.sent('redeliver')).toMatchObject([
      { request: driver.requests.at(-1), tried: { attempts: 1, error: 'HTTP 500' } },
    ]);
  });

  test("of tasks are handed on up to a limit, past which they are shown as given up, but the run's own always is", async () => {
    const driver = await drive([step('a', { retries: 101, retryDelay: '1s', onRetry: noop })], { onFailure: noop });
    for (let retry = 0; retry < 101; retry++) driver.end('a', fails()).stop('onRetry', DOWN).renew().sleep();
    driver.end('a', fails()).stop('onFailure', DOWN);
    const handedOn = driver.sent('redeliver').map(({ request }) => request.callback.name);
    expect(handedOn).toEqual([...Array(100).fill('onRetry'), 'onFailure']);
    expect(driver.report().callbackFailures).toMatchObject([{ callback: 'onRetry', task: 'a', retrying: false }]);
  });

  test('of a standalone run are retried there, and shown when they fail', async () => {
    const driver = (await drive([step('a')], { onSuccess: noop }, { standalone: true })).end('a', skips);
    const refuse = () => driver.stop('onSuccess', DOWN);
    for (let retry = 0; retry < 3; retry++) refuse().sleep();
    expect(refuse().finish().report()).toMatchObject({
      state: 'success',
      callbackFailures: [{ callback: 'onSuccess', attempts: 4, error: 'HTTP 500', retrying: false }],
    });
    expect(driver.alerts).toHaveLength(4);
  });
});

test('one task can be run alone, on inputs given by hand', async () => {
  const tasks = [step('load', { inputs: { rows: step('extract') }, onFailure: noop })];
  const only = { task: 'load', inputs: { rows: [1, 2] } };
  const driver = (await drive(tasks, { onFailure: noop }, { standalone: true, only })).finish({ load: fails() });
  expect(driver.started).toEqual(['load']);
  expect(driver.requests[0].inputs).toEqual({ rows: { json: [1, 2] } });
  expect(driver.states).toEqual({ load: 'failed' });
});

test('observers hear once of the start and the end of the run and of each task', async () => {
  const driver = await drive([step('a', { retries: 1 }), step('b', { after: ['a'] })]);
  driver.stop('a', 'unknown_task').finish({ a: fails() });
  expect(driver.sent('observe').map(({ observation: o }) => [o.type, o.taskId, o.state].join(' ').trim())).toEqual([
    'run_started',
    'task_started a',
    'task_ended a failed',
    'task_ended b upstream_failed',
    'run_ended  failed',
  ]);
});

test("an asset event's id lasts through a renewal, and differs in a DAG that was deleted and deployed again", async () => {
  const producer = await plan([step('a', { after: [approval({ id: 'gate' })], produces: [asset('orders')] })]);
  const idOf = (driver) =>
    driver
      .order(mark(['gate'], 'success'))
      .finish()
      .sent('announce')[0].event.id;
  const renewed = Object.assign(new Driver(producer), { now: T0 + 1000 }).renew();
  expect(idOf(renewed)).toBe(idOf(new Driver(producer)));
  expect(idOf(new Driver(producer, {}, undefined, T0 + 1000))).not.toBe(idOf(new Driver(producer)));
});
