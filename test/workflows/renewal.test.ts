import { describe, test } from 'vitest';
import { runId } from '../../src/protocol/names.js';
import { openContext } from '../../src/temporal/connect.js';
import { day, stage } from '../client/stage.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testServer } from '../support/server.js';

const SUGGESTED_AT = 60;
const server = await testServer({ dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': SUGGESTED_AT } });
const { project, client, deploy, ran } = await stage(
  server,
  `import { existsSync } from 'node:fs';
  const isOpen = (name) => existsSync('gates/' + name);
  /** It fills the history until its gate is opened. Any faster, and queries would wait for renewal after renewal. */
  const poll = (name, options) => t.sensor({ id: 'poll', every: '200ms', ...options, run({ dagId }) {
    record({ dag: dagId, task: 'poll' });
    return isOpen(name);
  } });
  const slot = t.pool('slot', 1);
  const onFailure = ({ dagId }) => record({ dag: dagId, task: 'alert' });

  const early = step('early', {}, ({ log, rerun }) => (log('pass', rerun), rerun === 0 ? ['a', 'b'] : ['b', 'c']));
  const upper = step('upper', { inputs: { x: t.each(early, { key: String }) } }, ({ inputs }) => inputs.x.toUpperCase());
  const flaky = step('flaky', { retries: 1000, retryDelay: '1s' }, ({ log, attempt }) => {
    log('attempt', attempt);
    if (!isOpen('busy')) throw new Error('not yet');
  });
  const busy = [poll('busy'), flaky, t.approval({ id: 'review' }), step('pooled', { pool: slot })];
  const last = step('last', { inputs: { upper }, after: busy }, ({ inputs }) => inputs.upper.join(''));

  const waiting = [poll('never'), t.approval({ id: 'review' }), step('later', { retries: 1, retryDelay: '1h' }, () => {
    throw new Error('not yet');
  })];
  const below = Array.from({ length: 40 }, (_, n) => step('t' + n, { after: ['poll'] }));
  const sweep = step('sweep', { after: [t.approval({ id: 'review' }), t.each([...Array(30).keys()])], teardown: true });
  export default [
    dag({ id: 'swept', ...january, maxParallel: 1, tasks: [sweep] }),
    dag({ id: 'swept_late', ...january, maxParallel: 1, timeout: '1s', tasks: [sweep] }),
    dag({ id: 'holder', ...january, tasks: [step('hold', { pool: slot }, () => gate('release'))] }),
    dag({ id: 'busy', ...january, tasks: [last] }),
    dag({ id: 'waiter', ...january, tasks: [poll('waiter'), t.waitFor({ id: 'wait', dag: 'awaited' })] }),
    dag({ id: 'awaited', ...january, tasks: [step('work')] }),
    dag({ id: 'cancelled', ...january, tasks: [step('clean', { after: waiting, teardown: true })] }),
    dag({ id: 'reviewed', ...january, tasks: [poll('reviewed'), ...Array.from({ length: 16 }, (_, n) => t.approval({ id: 'a' + n }))] }),
    dag({ id: 'absent', ...january, onFailure, tasks: [poll('never', { timeout: '8s', retries: 2 }), ...below] }),
    dag({ id: 'overdue', ...january, timeout: '8s', tasks: [step('clean', { after: [poll('never')], teardown: true })] }),
    dag({ id: 'beside', ...january, tasks: [poll('beside'), step('long', {}, () => gate('long'))] }),
  ];`,
);
await Promise.all([project.worker(), deploy()]);
const context = await openContext(project.clientOptions);
cleanUpLater(() => context.close());

const date = day(1);
const idOf = (dagId) => runId(dagId, Date.parse(date));
const states = async (dagId) =>
  Object.fromEntries(Object.entries((await client.status(dagId, date)).tasks).map(([id, { state }]) => [id, state]));

async function renewals(dagId) {
  const query = `WorkflowId = "${idOf(dagId)}" AND ExecutionStatus = "ContinuedAsNew"`;
  const found = [];
  for await (const execution of context.temporal.workflow.list({ query })) found.push(execution);
  return found;
}

async function renewsAgain(dagId, expect) {
  const before = (await renewals(dagId)).length;
  await expect.poll(async () => (await renewals(dagId)).length, { interval: 300 }).toBeGreaterThan(before + 1);
}

async function log(dagId, task, options) {
  let text = '';
  for await (const piece of client.logs(dagId, date, task, options)) text += piece;
  return text;
}

describe.concurrent('a run that continues as new', () => {
  test('keeps its retries, sensor, approval and claim, and can be read and rerun', async ({ expect }) => {
    await client.trigger('holder', { date });
    await expect.poll(() => ran('holder')).toHaveLength(1);
    await client.trigger('busy', { date });
    await expect.poll(() => states('busy')).toMatchObject({ upper: 'success', review: 'waiting' });
    const { startedAt } = await client.status('busy', date);
    await renewsAgain('busy', expect);

    expect(await states('busy')).toMatchObject({ review: 'waiting', pooled: 'queued', last: 'pending' });
    expect(await client.pools()).toMatchObject([{ holders: [{ task: 'hold' }], waiters: [{ task: 'pooled' }] }]);
    expect(await log('busy', 'early')).toBe('pass 0\n');
    await client.rerun('busy', date, { tasks: ['early'] });
    await expect.poll(() => ran('busy', 'upper')).toHaveLength(4);
    await renewsAgain('busy', expect);

    await client.approve('busy', date, 'review', { by: 'ops' });
    project.open('release');
    await expect.poll(() => states('busy')).toMatchObject({ pooled: 'success' });
    project.open('busy');
    const report = await client.wait('busy', date);
    expect(report).toMatchObject({ state: 'success', rerun: 1, startedAt });
    expect(report.tasks).toMatchObject({
      last: { output: 'BC' },
      poll: { attempts: 1 },
      flaky: { attempts: ran('busy', 'flaky').length },
      review: { decision: { by: 'ops' } },
    });
    expect(ran('busy', 'pooled')).toHaveLength(1);
    expect(await log('busy', 'flaky', { attempt: 1 })).toMatch(/^attempt 1\nError: not yet/);
    await expect.poll(() => client.pools()).toMatchObject([{ holders: [], waiting: 0 }]);
    const lengths = (await renewals('busy')).map(({ historyLength }) => historyLength);
    expect(Math.max(...lengths)).toBeLessThan(SUGGESTED_AT * 5);

    await client.rerun('busy', date, { tasks: ['upper[c]'] });
    expect(await client.wait('busy', date)).toMatchObject({ rerun: 2, tasks: { last: { attempts: 2, output: 'BC' } } });
    expect([ran('busy', 'early').length, ran('busy', 'upper').length]).toEqual([2, 5]);
    expect(await client.status('busy', date, { rerun: 1 })).toMatchObject({ tasks: { last: { attempts: 1 } } });
    expect([await log('busy', 'early', { rerun: 0 }), await log('busy', 'early')]).toEqual(['pass 0\n', 'pass 1\n']);
  });

  test('still hears from the DAG that it waits for', async ({ expect }) => {
    await client.trigger('waiter', { date });
    await renewsAgain('waiter', expect);
    project.open('waiter');
    await expect.poll(() => states('waiter')).toEqual({ poll: 'success', wait: 'waiting' });
    await client.trigger('awaited', { date });
    expect((await client.wait('waiter', date)).state).toBe('success');
  });

  test('takes each of a stream of approvals', async ({ expect }) => {
    await client.trigger('reviewed', { date });
    await expect.poll(() => states('reviewed')).toMatchObject({ a0: 'waiting' });
    for (let n = 0; n < 16; n++) await client.approve('reviewed', date, `a${n}`);
    project.open('reviewed');
    expect((await client.wait('reviewed', date)).state).toBe('success');
    expect(await renewals('reviewed')).not.toEqual([]);
  });

  test('can be cancelled, and then runs its teardown', async ({ expect }) => {
    await client.trigger('cancelled', { date });
    await expect.poll(() => states('cancelled')).toMatchObject({ later: 'up_for_retry' });
    await renewsAgain('cancelled', expect);
    await client.cancel('cancelled', date);
    expect((await client.wait('cancelled', date)).state).toBe('cancelled');
    const cancelled = { poll: 'cancelled', review: 'cancelled', later: 'cancelled' };
    expect(await states('cancelled')).toEqual({ ...cancelled, clean: 'success' });
    expect([ran('cancelled', 'later').length, ran('cancelled', 'clean').length]).toEqual([1, 1]);
  });

  test.for([
    ['swept', 'cancelled', 'CANCELLED'],
    ['swept_late', 'failed', 'FAILED'],
  ])('does so in the long teardown of %s, and still ends as %s', async ([dagId, state, status], { expect }) => {
    await client.trigger(dagId, { date });
    if (state === 'cancelled') {
      await expect.poll(() => states(dagId)).toMatchObject({ review: 'waiting' });
      await client.cancel(dagId, date);
    }
    expect(await client.wait(dagId, date)).toMatchObject({ state, tasks: { sweep: { state: 'success' } } });
    expect(ran(dagId, 'sweep')).toHaveLength(30);
    const handle = context.temporal.workflow.getHandle(idOf(dagId));
    await expect.poll(async () => (await handle.describe()).status.name).toBe(status);
    expect((await handle.describe()).historyLength).toBeLessThan(SUGGESTED_AT * 2);
    expect((await client.status(dagId, date)).state).toBe(state);
  });

  test('beside a long task waits for it, and its sensor goes on checking', async ({ expect }) => {
    const handle = context.temporal.workflow.getHandle(idOf('beside'));
    await client.trigger('beside', { date });
    await expect.poll(() => ran('beside', 'poll').length).toBeGreaterThan(0);
    await expect.poll(async () => (await handle.describe()).historyLength).toBeGreaterThan(SUGGESTED_AT * 1.6);
    expect(await renewals('beside')).toEqual([]);
    project.open('long');
    await renewsAgain('beside', expect);
    project.open('beside');
    expect((await client.wait('beside', date)).state).toBe('success');
    expect(ran('beside', 'long')).toHaveLength(1);

    // What a check costs, from one to the next, on which the week in test/core/run/renewal.test.ts rests.
    const [{ runId: quiet }] = (await renewals('beside')).sort((a, b) => b.startTime - a.startTime);
    const { events } = await context.temporal.workflow.getHandle(idOf('beside'), quiet).fetchHistory();
    const checks = events.flatMap((event, n) => (event.activityTaskScheduledEventAttributes ? n : []));
    expect(checks.at(-1) - checks.at(-2)).toBeLessThanOrEqual(11);
  });
});

describe.concurrent('a run keeps through every renewal', () => {
  test("a sensor's timeout, which fails it once, with one alert", async ({ expect }) => {
    await client.trigger('absent', { date });
    const { poll, ...below } = (await client.wait('absent', date)).tasks;
    expect(poll).toMatchObject({ state: 'failed', attempts: 1, error: expect.stringContaining('after 8s') });
    expect(Object.values(below).map(({ state }) => state)).toEqual(Array(40).fill('upstream_failed'));
    expect(ran('absent', 'alert')).toHaveLength(1);
  });

  test('its own timeout', async ({ expect }) => {
    await client.trigger('overdue', { date });
    expect(await client.wait('overdue', date)).toMatchObject({
      state: 'failed',
      error: 'The run timed out after 8s.',
      tasks: { poll: { state: 'cancelled' }, clean: { state: 'success' } },
    });
  });
});
