import { expect, test } from 'vitest';
import { testServer } from '../support/server.js';
import { stage } from './stage.js';

test('with no worker, an asset takes more events than one execution takes signals', async () => {
  const server = await testServer({ dynamicConfig: { 'history.maximumSignalsPerExecution': 10 } });
  const { project, client, deploy, ran } = await stage(
    server,
    `export const fed = dag({ id: 'fed', schedule: t.onAssets([t.asset('feed')]), tasks: [task({ id: 'a',
      run: ({ assetEvents }) => assetEvents.forEach(({ id }) => record({ dag: 'fed', id })) })] });`,
  );
  await deploy();
  const ids = Array.from({ length: 35 }, (_, n) => `event-${100 + n}`);
  for (let from = 0; from < ids.length; from += 5) {
    await Promise.all(ids.slice(from, from + 5).map((id) => client.emitAsset('feed', { id })));
  }
  await project.worker();
  const taken = () => ran('fed').map(({ id }) => id);
  await expect.poll(() => taken().sort()).toEqual(ids);
});
