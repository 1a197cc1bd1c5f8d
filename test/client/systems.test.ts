import { describe, test } from 'vitest';
import { testServer } from '../support/server.js';
import { isOfUserCode, temporalOf } from '../support/temporal.js';
import { day, stage } from './stage.js';

// Otherwise Temporal takes up to a minute to delete a run that has just closed.
const server = await testServer({ dynamicConfig: { 'history.transferProcessorEnsureCloseBeforeDelete': false } });
const { project, client, ran, states, deploy } = await stage(
  server,
  `const [orders, refunds, drops] = ['orders', 'refunds', 'drops'].map((name) => t.asset(name));
  const consume = (name) => step('consume', {}, async ({ assetEvents, dagId, signal }) => {
    record({ dag: dagId, task: 'events', ids: assetEvents.map(({ id }) => id) });
    if (name) await gate(name, signal);
  });
  const after = (wait) => [step('report', { after: [t.waitFor({ id: 'wait', ...wait })] })];
  export default [
    dag({ id: 'hourly', ...january, schedule: '@hourly', tasks: [step('load')] }),
    dag({ id: 'daily', ...january, timezone: 'Asia/Dubai', tasks: after({ dag: 'hourly' }) }),
    dag({ id: 'meter', schedule: '@hourly', start: '2024-01-01', end: '2024-12-01', tasks: [step('read')] }),
    dag({ id: 'bill', ...january, end: '2024-11-30', timezone: 'America/New_York', tasks: after({ dag: 'meter' }) }),
    dag({ id: 'old', ...january, tasks: [step('good'), step('bad', {}, () => { throw new Error('no'); })] }),
    dag({ id: 'late', ...january, tasks: ['good', 'bad'].map((task) => t.waitFor({ id: task, dag: 'old', task })) }),
    dag({ id: 'slow', ...january, tasks: [step('quick'), step('stuck', {}, ({ signal }) => gate('never', signal))] }),
    dag({ id: 'eager', ...january, schedule: '@hourly', tasks: after({ dag: 'slow', task: 'quick' }) }),
    dag({ id: 'sales', ...january, tasks: [step('publish', { produces: [orders] })] }),
    dag({ id: 'both', schedule: t.onAssets([orders, refunds], { when: 'all' }), tasks: [consume()] }),
    dag({ id: 'busy', schedule: t.onAssets([drops], { when: 'any' }), maxActiveRuns: 1, tasks: [consume('busy')] }),
  ];`,
);
const [temporal] = await Promise.all([temporalOf(project), deploy(), project.worker()]);

const finish = async (dagId, from, to) =>
  client.waitForBackfill(dagId, (await client.backfill(dagId, { from, to })).id);
const consumed = (dagId) => ran(dagId, 'events').map(({ ids }) => ids);

describe.concurrent('a system of DAGs', () => {
  test('a day waits for each of its hours in another zone, and `why` names the missing one', async ({ expect }) => {
    await client.trigger('daily', { date: day(2) });
    await finish('hourly', '2024-01-01 20:00', '2024-01-02 12:00');
    await finish('hourly', '2024-01-02 14:00', '2024-01-02 23:00');
    await client.mark('hourly', { from: day(3), to: day(3) }, { as: 'success' });
    const why = await client.why('daily', day(2));
    expect(why).toMatchObject({ cause: 'wait_for', message: expect.stringContaining('at 2024-01-02 13:00 (UTC);') });
    expect(why.message).toContain('`tempodag why hourly "2024-01-02 13:00"`');
    expect(ran('daily')).toEqual([]);

    await client.trigger('hourly', { date: '2024-01-02 13:00' });
    expect((await client.wait('daily', day(2))).state).toBe('success');
    await client.trigger('daily', { date: day(3) });
    expect((await client.wait('daily', day(3))).state).toBe('success');
  });

  test.for([
    { hours: 23, date: '2024-03-10', from: '2024-03-10 05:00', to: '2024-03-11 02:00', last: '2024-03-11 03:00' },
    { hours: 25, date: '2024-11-03', from: '2024-11-03 04:00', to: '2024-11-04 03:00', last: '2024-11-04 04:00' },
  ])('a day of $hours hours waits for the last, without polling', async ({ date, from, to, last }, { expect }) => {
    await client.mark('meter', { from, to }, { as: 'success' });
    await client.trigger('bill', { date });
    await expect.poll(async () => (await client.why('bill', date)).message).toContain(`succeed at ${last} (UTC);`);
    await client.trigger('meter', { date: last });
    const { state, runId } = await client.wait('bill', date);
    expect(state).toBe('success');
    const events = (await temporal.histories(runId)).flat();
    expect(events.filter((event) => event.timerFiredEventAttributes)).toEqual([]);
    const activities = events.flatMap((event) => event.activityTaskScheduledEventAttributes ?? []);
    expect(activities.filter(isOfUserCode)).toHaveLength(1);
  });

  test('a wait on a run that Temporal no longer has is judged by the ledger, task by task', async ({ expect }) => {
    await client.trigger('old', { date: day(4) });
    const { runId } = await client.wait('old', day(4));
    await server.temporal('workflow', 'delete', '--workflow-id', runId);
    await expect.poll(() => client.status('old', day(4))).toMatchObject({ state: 'failed', expired: true });
    await client.trigger('late', { date: day(4) });
    await expect
      .poll(() => client.status('late', day(4)))
      .toMatchObject({ tasks: { good: { state: 'success' }, bad: { state: 'waiting' } } });
    expect((await client.why('late', day(4))).message).toContain(`bad in "old" to succeed at ${day(4)}`);
  });

  test('an hour waits for one task of the day that holds it, while that run goes on', async ({ expect }) => {
    await client.trigger('eager', { date: '2024-01-05 07:00' });
    await expect.poll(async () => (await client.why('eager', 'latest')).message).toContain(`quick in "slow"`);
    await client.trigger('slow', { date: day(5) });
    expect((await client.wait('eager', 'latest')).state).toBe('success');
    expect(await states('slow')).toEqual(['running']);
  });

  test('`all` waits for every asset, through a backfill and a terminated asset workflow', async ({ expect }) => {
    await finish('sales', day(1), day(3));
    await expect.poll(async () => (await client.why('both', 'latest')).message).toContain('waits for refunds;');
    await server.temporal('workflow', 'terminate', '--workflow-id', `${project.name}/:asset/refunds`);
    await client.emitAsset('refunds', { id: 'r1', data: { rows: 3 } });
    await expect.poll(() => states('both')).toEqual(['success']);
    const { kind, interval, assetEvents } = await client.status('both', 'latest');
    expect([kind, interval.start]).toEqual(['asset', `${day(1)}T00:00:00.000Z`]);
    expect(assetEvents.map(({ asset }) => asset)).toEqual(['orders', 'orders', 'orders', 'refunds']);
    expect(await client.assets()).toContainEqual({
      name: 'orders',
      producers: [{ dagId: 'sales', taskId: 'publish' }],
      consumers: ['both'],
      lastUpdate: expect.objectContaining({ asset: 'orders' }),
    });
  });

  test('events that come while a consumer is busy or paused are each used by one run', async ({ expect }) => {
    await client.emitAsset('drops', { id: 'e0' });
    await expect.poll(() => consumed('busy')).toEqual([['e0']]);
    for (const id of ['e1', 'e2', 'e2', 'e3']) await client.emitAsset('drops', { id });
    project.open('busy');
    await expect.poll(() => consumed('busy').flat()).toEqual(['e0', 'e1', 'e2', 'e3']);

    await client.pause('busy');
    await client.emitAsset('drops', { id: 'e4' });
    await server.temporal('workflow', 'terminate', '--workflow-id', 'busy/keeper');
    await server.temporal('workflow', 'terminate', '--workflow-id', `${project.name}/:asset/drops`);
    for (const id of ['e1', 'e5']) await client.emitAsset('drops', { id });
    expect(consumed('busy').flat()).toHaveLength(4);
    await client.resume('busy');
    await expect.poll(() => consumed('busy').flat()).toEqual(['e0', 'e1', 'e2', 'e3', 'e4', 'e5']);
    await expect(client.emitAsset('drop')).rejects.toThrow('Did you mean "drops"');
    await expect(client.emitAsset('drops', { id: '' })).rejects.toThrow('is empty');
  });
});
