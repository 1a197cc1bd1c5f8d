import { Worker } from '@temporalio/worker';
import { test, vi } from 'vitest';
import { startWorker } from '../../src/worker/worker.js';
import { descendantsOf } from '../support/process.js';
import { testServer } from '../support/server.js';
import { projectOf } from '../worker/runs.js';

const server = await testServer();

// The tasks have a queue of their own, so that the frozen worker holds no workflow.
const SOURCE = `const defaults = { queue: 'far' };
const batch = task({ id: 'batch', inputs: { n: each([0, 1, 2]) }, batch: 3, async run({ index }) {
  record({ task: 'batch', index, worker: process.ppid });
  await gate('go');
} });
const single = task({ id: 'single', run: () => record({ task: 'single', worker: process.ppid }) });
const last = task({ id: 'last', run() {} });
export default [batch, single, last].map((one) => dag({ id: one.id, defaults, tasks: [one] }));`;

test.concurrent('a machine that thaws starts nothing that has since gone to another worker', async ({ expect }) => {
  const project = await projectOf(server, SOURCE);
  const [frozen] = await Promise.all([project.worker(['--queue', 'far', '--concurrency', '2']), project.worker()]);
  const batch = await project.begin('batch');
  await expect.poll(() => project.records()).toHaveLength(1);
  const machine = [frozen.pid, project.records()[0].pid];
  expect(descendantsOf(frozen.pid)).toContain(machine[1]);
  for (const pid of machine) process.kill(pid, 'SIGSTOP');

  // Its poll is still open, so Temporal hands it this task too.
  const single = await project.begin('single');
  const isTaken = async () => (await single.handle.describe()).raw.pendingActivities[0]?.lastStartedTime;
  await expect.poll(isTaken).toBeTruthy();
  project.open('go');
  const other = await project.worker(['--queue', 'far']);
  for (const run of [batch, single]) expect((await run.report()).state).toBe('success');

  await other.kill('SIGTERM');
  for (const pid of machine) process.kill(pid, 'SIGCONT');
  expect((await (await project.begin('last')).report()).state).toBe('success');
  await frozen.kill('SIGTERM');
  expect(project.records().filter(({ worker }) => worker === frozen.pid)).toMatchObject([{ task: 'batch', index: 0 }]);
});

test.concurrent(
  "a task is not failed for being handed to each of one silent worker's open polls",
  async ({ expect }) => {
    const project = await projectOf(server, SOURCE);
    const [frozen] = await Promise.all([project.worker(['--queue', 'far']), project.worker()]);
    await (await project.begin('last')).report();
    process.kill(frozen.pid, 'SIGSTOP');
    const single = await project.begin('single');
    const timeouts = async () =>
      (await single.handle.fetchHistory()).events.filter((event) => event.activityTaskTimedOutEventAttributes).length;
    await expect.poll(timeouts).toBeGreaterThanOrEqual(3);
    await frozen.kill();
    await project.worker(['--queue', 'far']);
    expect((await single.report()).tasks.single).toMatchObject({ state: 'success', attempts: 1 });
  },
);

test.concurrent('the SDK does not take a freeze in workflow code for an endless loop', async ({ expect }) => {
  const project = await projectOf(server, SOURCE);
  const create = vi.spyOn(Worker, 'createWorkflowCreator');
  await (await startWorker({ ...project.clientOptions, path: project.dags })).stop({ graceMs: 0 });
  expect(create.mock.calls.map(([, options]) => options.isolateExecutionTimeoutMs)).toEqual([undefined]);
});
