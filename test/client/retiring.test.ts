import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';

const server = await testServer();
const STAYS = `export const stays = dag({ id: 'stays', tasks: [step('a')] });`;
const GOES = `export const goes = dag({ id: 'goes', ...january, tasks: [step('a', {}, ({ log }) => log('kept'))] });`;
const { project, client, edit, deploy, days } = await stage(server, STAYS + GOES);
const waiter = await stage(
  server,
  `export default dag({ id: 'waits', ...january, tasks: [t.waitFor({ id: 'upstream', dag: 'goes' })] });`,
);
let worker;
const listed = async () => (await client.dags()).find(({ dagId }) => dagId === 'goes');
const RETIRED = { code: 'bad_input', message: expect.stringMatching(/"goes" is retired.*tempodag deploy/) };

test('a path with no DAG is refused, and nothing changes', async () => {
  await deploy();
  project.write({ 'empty/notes.txt': '' });
  for (const flags of [[], ['--prune']]) {
    expect(await project.cli('deploy', 'empty', ...flags)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('empty holds no DAG'),
    });
  }
  expect(await listed()).toMatchObject({ retired: false, paused: false });
});

test('pruning needs no worker, keeps the record and logs, and refuses requests', async () => {
  worker = await project.worker();
  await client.trigger('goes', { date: day(1) });
  await client.wait('goes', day(1));
  await worker.kill('SIGTERM');

  edit(STAYS);
  expect((await deploy({ prune: true, dryRun: true })).at(-1)).toMatchObject({ dagId: 'goes', action: 'pruned' });
  expect((await listed()).retired).toBe(false);
  expect((await project.cli('deploy', '--prune')).stdout).toContain('goes: retired');
  expect(await deploy({ prune: true })).toMatchObject([{ dagId: 'stays' }]);

  expect(await listed()).toMatchObject({ retired: true, lastRun: { state: 'success' } });
  expect((await project.cli('dags')).stdout).toMatch(/^goes .* retired/m);
  expect((await client.why('goes', day(2))).cause).toBe('retired');
  expect(await text(client.logs('goes', day(1), 'a'))).toContain('kept');
  await expect(client.resume('goes')).rejects.toMatchObject(RETIRED);
  await expect(client.trigger('goes', { date: day(2) })).rejects.toMatchObject(RETIRED);
  await expect(client.rerun('goes', day(1), { dryRun: true })).rejects.toMatchObject(RETIRED);
});

test("a revived keeper is still retired, and Temporal's CLI starts nothing", async () => {
  await server.temporal('workflow', 'terminate', '-w', 'goes/keeper');
  worker = await project.worker();
  await server.temporal('schedule', 'toggle', '-s', 'goes', '--unpause');
  await server.temporal('schedule', 'trigger', '-s', 'goes');
  await expect.poll(async () => (await client.dag('goes')).warnings).toEqual([RETIRED.message]);
  const range = ['--start-time', '2024-01-10T00:00:00Z', '--end-time', '2024-01-12T00:00:00Z'];
  await server.temporal('schedule', 'backfill', '-s', 'goes', ...range);
  expect(await listed()).toMatchObject({ retired: true, activeRuns: 0, queuedRuns: 0 });
});

test('a wait for it passes where it has a success, and otherwise fails and says why', async () => {
  await waiter.deploy();
  await waiter.project.worker();
  await waiter.client.backfill('waits', { from: day(1), to: day(2) });
  expect((await waiter.client.wait('waits', day(1))).state).toBe('success');
  expect((await waiter.client.wait('waits', day(2))).tasks.upstream).toMatchObject({
    state: 'failed',
    error: expect.stringMatching(/"goes" is retired.*2024-01-02/),
  });
});

test('deploying it again brings it back with its record, and only delete erases', async () => {
  await server.temporal('schedule', 'toggle', '-s', 'goes', '--pause');
  edit(STAYS + GOES);
  expect((await deploy()).find(({ dagId }) => dagId === 'goes')).toMatchObject({ changes: ['no longer retired'] });
  expect(await listed()).toMatchObject({ retired: false, paused: false, warnings: [] });
  await worker.kill('SIGTERM');
  await project.worker();
  await client.trigger('goes', { date: day(2) });
  await client.wait('goes', day(2));
  expect([days('goes'), (await client.runs({ dagId: 'goes' })).length]).toEqual([[day(1), day(2)], 2]);

  edit(STAYS);
  await deploy({ prune: true });
  await client.delete('goes');
  expect(await listed()).toBeUndefined();
});
