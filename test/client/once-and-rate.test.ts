import { test } from 'vitest';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';

const server = await testServer();
const { project, client, ran, deploy } = await stage(
  server,
  `const pool = t.pool('api', 6, { rate: '2/s' });
  const call = task({ id: 'call', pool, inputs: { n: t.each([1, 2, 3, 4, 5]) }, run: () => Date.now() });
  const given = t.params(z.object({ n: z.number().default(0) }));
  export default [
    dag({ id: 'once', ...january, tasks: [step('a', { inputs: { given } })] }),
    dag({ id: 'rated', ...january, tasks: [call] }),
  ];`,
);
await deploy();
await project.worker();

test.concurrent('a trigger with an id counts once, and is refused for anything else', async ({ expect }) => {
  const order = { id: 'order-7', date: day(1), params: { n: 1 } };
  await Promise.all([client.trigger('once', order), client.trigger('once', order)]);
  await client.wait('once', day(1));
  expect(await client.trigger('once', order)).toMatchObject({ state: 'success', rerun: 0 });
  await expect(client.trigger('once', { ...order, params: { n: 2 } })).rejects.toThrow('other params');
  await expect(client.trigger('once', { ...order, date: day(2) })).rejects.toThrow('another date');
  expect(ran('once')).toHaveLength(1);

  await client.trigger('once', { ...order, id: 'order-8' });
  expect(await client.wait('once', day(1))).toMatchObject({ rerun: 1 });
});

test.concurrent("a pool's rate holds attempts back while it has free slots", async ({ expect }) => {
  const { startedAt = '' } = await client.trigger('rated', { date: day(1) }).then(() => client.wait('rated', day(1)));
  const starts = (await client.task('rated', day(1), 'call')).output.toSorted();
  // A slow machine only makes them later.
  for (const [index, at] of starts.entries())
    expect(at - Date.parse(startedAt)).toBeGreaterThanOrEqual(Math.floor(index / 2) * 1000);
  expect(starts).toHaveLength(5);
});
