import { describe, test } from 'vitest';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';

const server = await testServer();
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
    dag({ id: 'slow', ...january, tasks: [step('quick'), step('stuck', {}, ({ signal }) => gate('never', signal))] }),
    dag({ id: 'eager', ...january, schedule: '@hourly', tasks: after({ dag: 'slow', task: 'quick' }) }),
    dag({ id: 'sales', ...january, tasks: [step('publish', { produces: [orders] })] }),
    dag({ id: 'both', schedule: t.onAssets([orders, refunds], { when: 'all' }), tasks: [consume()] }),
    dag({ id: 'busy', schedule: t.onAssets([drops], { when: 'any' }), maxActiveRuns: 1, tasks: [consume('busy')] }),
  ];`,
);
await deploy();
await project.worker();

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
    expect(ran('daily')).toEqual([]);

    await client.trigger('hourly', { date: '2024-01-02 13:00' });
    expect((await client.wait('daily', day(2))).state).toBe('success');
    await client.trigger('daily', { date: day(3) });
    expect((await client.wait('daily', day(3))).state).toBe('success');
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
    expect(consumed('busy').flat()).toHaveLength(4);
    await client.resume('busy');
    await expect.poll(() => consumed('busy').flat()).toEqual(['e0', 'e1', 'e2', 'e3', 'e4']);
    await expect(client.emitAsset('drop')).rejects.toThrow('Did you mean "drops"');
  });
});
