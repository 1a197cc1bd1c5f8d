import { expect, test } from 'vitest';
import { mapCalls } from '../../src/temporal/map-calls.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';
import { stage } from './stage.js';

test('1,500 asset events wait for a paused DAG, and one run takes them all', async () => {
  const { project, client, deploy, states } = await stage(
    await testServer(),
    `export const fed = dag({ id: 'fed', schedule: t.onAssets([t.asset('feed')]),
      tasks: [step('a', {}, (c) => c.assetEvents.length)] });`,
  );
  await deploy();
  await client.pause('fed');
  await mapCalls(Array.from({ length: 1500 }), () => client.emitAsset('feed'));
  await project.worker();
  const temporal = await temporalOf(project);
  await expect.poll(async () => (await temporal.ledger('fed')).events.length).toBe(1500);
  await client.resume('fed');
  await expect.poll(() => states('fed')).toEqual(['success']);
  expect((await client.status('fed', 'latest')).tasks.a.output).toBe(1500);
});
