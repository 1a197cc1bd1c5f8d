import { test } from 'vitest';
import { testServer } from '../support/server.js';
import { projectOf } from './runs.js';

const server = await testServer();

const SOURCE = `export default dag({ id: 'etl', tasks: [task({ id: 'work', async run({ signal }) {
  record({ task: 'began' });
  await gate('signalled', signal);
  await sleep(15_000, undefined, { signal });
  record({ task: 'finished' });
} })] });`;

test.concurrent('--drain ends the wait for a task that the default would let finish', async ({ expect }) => {
  const project = await projectOf(server, SOURCE);
  const worker = await project.worker(['--drain', ' 0.5 Seconds']);
  const run = await project.begin();
  await expect.poll(() => project.records()).toHaveLength(1);
  project.open('signalled');
  expect(await worker.kill('SIGTERM')).toBe(0);
  expect(project.recordsOf('finished')).toEqual([]);
  expect(JSON.stringify(await run.handle.fetchHistory())).toContain('WorkerDraining');
});

test.concurrent.for([
  ['30', 'has no unit'],
  ['25 days', '24 days at most'],
])('--drain %s is refused before the worker starts', async ([drain, cause], { expect }) => {
  const project = await projectOf(server, SOURCE);
  expect(await project.cli('worker', '--drain', drain)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});
