import { expect, test } from 'vitest';
import { assetId } from '../../../src/protocol/names.js';
import { day, stage } from '../../client/stage.js';
import { testServer } from '../../support/server.js';
import { temporalOf } from '../../support/temporal.js';

/** So that the asset and its consumers' keepers continue as new every few events. */
const LONG_HISTORY = 60;

test('each event starts one run of each consumer, through a backfill, a pause and a killed worker', async () => {
  const server = await testServer({ dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': LONG_HISTORY } });
  const { project, client, ran, states, deploy } = await stage(
    server,
    `const [orders, refunds] = ['orders', 'refunds'].map((name) => t.asset(name));
    const consumer = (id, assets) => dag({ id, schedule: t.onAssets(assets, { when: 'any' }), maxActiveRuns: 2, tasks: [
      task({ id: 'read', run: ({ runId, assetEvents }) => record({ dag: id, runId, events: assetEvents }) }),
    ] });
    export default [
      dag({ id: 'sales', ...january, maxActiveRuns: 2, tasks: [step('publish', { produces: [orders] })] }),
      consumer('steady', [orders, refunds]),
      consumer('resting', [orders]),
    ];`,
  );
  const [temporal, worker] = await Promise.all([temporalOf(project), project.worker(), deploy()]);
  // A task whose worker died may have recorded its run's events twice.
  const eventsOf = (dagId) => [...new Map(ran(dagId).map(({ runId, events }) => [runId, events])).values()].flat();
  const used = (dagId) =>
    eventsOf(dagId)
      .map(({ id }) => id.replace(/(\/publish)\/\d+$/, '$1'))
      .sort();
  const sent = Array.from({ length: 8 }, (_, n) => `sales/${day(n + 1)}T00:00:00.000Z/0/publish`);
  async function emit(count) {
    for (let n = 0; n < count; n++) sent.push((await client.emitAsset('orders', { id: `e${sent.length}` })).id);
  }

  await client.pause('resting');
  const backfill = await client.backfill('sales', { from: day(1), to: day(8) });
  await emit(20);
  await expect.poll(() => used('steady')).toContainEqual(expect.stringContaining('sales/'));
  const emitting = emit(10);
  await worker.kill();
  await emitting;
  const emitted = await project.json('assets', 'emit', 'refunds', '--id', 'r1', '--data', '{"rows":3}');
  await project.worker();
  await client.waitForBackfill('sales', backfill.id);
  for (const id of ['e8', 'e37']) await client.emitAsset('orders', { id });
  await emit(20);

  await expect.poll(() => used('steady')).toEqual([...sent, 'r1'].sort());
  expect(eventsOf('steady')).toContainEqual({ ...emitted, asset: 'refunds', data: { rows: 3 } });
  expect(await states('resting')).toEqual([]);
  await client.resume('resting');
  await expect.poll(() => used('resting')).toEqual(sent.sort());
  await expect
    .poll(async () => new Set([...(await states('steady')), ...(await states('resting'))]))
    .toEqual(new Set(['success']));
  expect(used('steady')).toHaveLength(sent.length + 1);

  const lengths = (await temporal.histories(assetId(project.name, 'orders'))).map((events) => events.length);
  expect(lengths.length).toBeGreaterThan(1);
  // Events that come while there is no worker, or faster than it, go past the mark by one history event each.
  expect(Math.max(...lengths)).toBeLessThan(2 * LONG_HISTORY + 20);
});
