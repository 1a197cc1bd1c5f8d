import { describe, test } from 'vitest';
import { taskQueue } from '../../src/protocol/names.js';
import { countPollers } from '../../src/temporal/pollers.js';
import { startWorker, type WorkerOptions } from '../../src/worker/worker.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testProject, type TestProject } from '../support/project.js';
import { deadAddress, testServer } from '../support/server.js';
import { isRunning } from './processes.js';
import { dagFile, projectOf } from './runs.js';
import { LONG } from '../support/long.js';

const server = await testServer();

async function workerHere(project: TestProject, options: Partial<WorkerOptions> = {}) {
  const worker = await startWorker({ ...project.clientOptions, path: project.dags, ...options });
  cleanUpLater(() => worker.stop({ graceMs: 0 }));
  return worker;
}

const gated = (result: string) => `export default dag({ id: 'etl', tasks: [task({ id: 'work', async run({ signal }) {
  record({ task: 'work' });
  await gate('go', signal);
  return '${result}';
} })] });`;

describe.concurrent('a worker', () => {
  test('killed mid-task leaves no process, and its tasks succeed elsewhere with no failure', async ({ expect }) => {
    const project = await projectOf(
      server,
      `const first = (name) => records().filter(({ task }) => task === name).length === 1;
      const onFailure = () => record({ task: 'alert' });
      const spin = task({ id: 'spin', isolate: true, onFailure, onRetry: onFailure, run() {
        record({ task: 'spin' });
        console.log('trying');
        if (first('spin')) for (;;);
      } });
      const program = shell({ id: 'program', command() {
        record({ task: 'program' });
        return first('program') ? ['sh', '-c', 'sleep 300 & echo $! $$; wait'] : ['true'];
      } });
      const batch = task({ id: 'batch', inputs: { n: each([0, 1, 2]) }, batch: 3, async run({ index }) {
        record({ task: 'batch', index });
        if (index === 1) await gate('go');
      } });
      export default dag({ id: 'etl', onFailure, tasks: [spin, program, batch] });`,
    );
    const worker = await project.worker();
    const run = await project.begin();
    await expect.poll(() => run.log('spin')).toBe('trying\n');
    await expect.poll(() => run.log('program')).toMatch(/^\d+ \d+\n$/);
    const heartbeats = async () =>
      (await run.handle.describe()).raw.pendingActivities.map((activity) =>
        String(activity.heartbeatDetails?.payloads[0].data),
      );
    await expect.poll(heartbeats).toContainEqual(expect.stringContaining('success'));
    await expect.poll(() => project.recordsOf('batch')).toHaveLength(2);
    const pids = [...project.records().map(({ pid }) => pid), ...(await run.log('program')).split(' ').map(Number)];
    expect(pids).not.toContain(worker.pid);

    await worker.kill();
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
    project.open('go');
    await project.worker();
    expect(await run.report()).toMatchObject({ state: 'success', tasks: { spin: { attempts: 1 } } });
    expect(await run.log('spin')).toBe(
      'trying\n\n[The attempt starts again here, because its worker stopped or was lost.]\ntrying\n',
    );
    // The item that lost its process travels alone, side by side with the rest.
    expect(
      project
        .recordsOf('batch')
        .map(({ index }) => index)
        .sort(),
    ).toEqual([0, 1, 1, 2]);
    expect(project.recordsOf('alert')).toEqual([]);
  });

  test('on Ctrl-C lets its tasks and their programs finish, and exits', async ({ expect }) => {
    const project = await projectOf(
      server,
      `const work = shell({ id: 'work', command() {
        record({ task: 'work' });
        return ['sh', '-c', 'echo waiting; until [ -e gates/go ]; do sleep 0.1; done; echo finished'];
      } });
      export default dag({ id: 'etl', tasks: [work] });`,
    );
    const worker = await project.worker();
    const run = await project.begin();
    await expect.poll(() => run.log('work')).toBe('waiting\n');
    const exited = worker.interrupt();
    await worker.waitFor(/Stopping/);
    project.open('go');
    expect(await exited).toBe(0);

    await workerHere(project);
    expect((await run.report()).tasks.work).toMatchObject({ attempts: 1, output: 'finished' });
    expect(project.records().map(({ pid }) => isRunning(pid))).toEqual([false]);
  });

  test('hands back, uncharged, what has not ended within the grace', LONG, async ({ expect }) => {
    const project = await projectOf(server, gated('done'));
    const run = await project.begin();
    // More often than a task may lose its process.
    for (let count = 1; count <= 3; count++) {
      const worker = await workerHere(project);
      await expect.poll(() => project.records()).toHaveLength(count);
      await worker.stop({ graceMs: 50 });
      await worker.done;
    }
    expect(project.records().filter(({ pid }) => isRunning(pid))).toEqual([]);
    project.open('go');
    await workerHere(project);
    expect((await run.report()).tasks.work).toMatchObject({ state: 'success', attempts: 1 });
  });

  test('after a reload runs new code, while a running task finishes on the old', async ({ expect }) => {
    const project = await projectOf(server, gated('old'));
    const worker = await workerHere(project);
    const before = await project.begin();
    await expect.poll(() => project.records()).toHaveLength(1);
    project.write({ ...dagFile(gated('new')), 'dags/broken.ts': 'process.exit(1);' });
    expect(await worker.reload()).toMatchObject({
      dagIds: ['etl'],
      faults: [{ cause: expect.stringContaining('process.exit(1)') }],
    });
    const after = await project.begin();
    project.open('go');
    expect((await before.report()).tasks.work.output).toBe('old');
    expect((await after.report()).tasks.work.output).toBe('new');
    await expect.poll(() => isRunning(project.records()[0].pid)).toBe(false);
  });

  test('that lacks a task hands it back until one has it', async ({ expect }) => {
    const project = await projectOf(server, gated('found'));
    project.open('go');
    project.write(dagFile(gated('').replace(`id: 'work'`, `id: 'other'`)));
    const worker = await workerHere(project);
    const run = await project.begin();
    await expect.poll(async () => JSON.stringify(await run.handle.fetchHistory())).toContain('UnknownTask');
    project.write(dagFile(gated('found')));
    await worker.reload();
    expect((await run.report()).tasks.work).toMatchObject({ attempts: 1, output: 'found' });
  });

  test.for(['cancel', 'terminate'] as const)('stops the tasks of a run after a %s', async (action, { expect }) => {
    const project = await projectOf(
      server,
      `const polite = task({ id: 'polite', async run({ signal }) {
        record({ task: 'polite' });
        await gate('never', signal).finally(() => record({ task: 'cleaned' }));
      } });
      const deaf = task({ id: 'deaf', isolate: true, run: () => (record({ task: 'deaf' }), gate('never')) });
      export default dag({ id: 'etl', tasks: [polite, deaf] });`,
    );
    await workerHere(project);
    const run = await project.begin();
    await expect.poll(() => project.records()).toHaveLength(2);
    await run.handle[action]();
    await expect.poll(() => isRunning(project.recordsOf('deaf')[0].pid)).toBe(false);
    expect(project.recordsOf('cleaned')).toHaveLength(1);
    expect((await run.report()).state).toBe('cancelled');
  });

  test('serves only its queues, and with `all` keeps to one concurrency across them', LONG, async ({ expect }) => {
    const project = await projectOf(
      server,
      `const on = (queue) => task({ id: queue, queue, inputs: { n: each([0, 1, 2]) }, async run() {
        record({ task: queue, change: 1, worker: process.ppid });
        await sleep(200);
        record({ change: -1 });
      } });
      export default dag({ id: 'etl', tasks: [on('default'), on('gpu')] });`,
    );
    const pollers = (queue, type) => countPollers(project.context.temporal, taskQueue(project.name, queue), type);
    const all = await workerHere(project, { queues: 'all', concurrency: 2 });
    await (await project.begin()).report();
    let running = 0;
    expect(Math.max(...project.records().map(({ change }) => (running += change)))).toBe(2);
    await all.stop();

    const [general, gpu] = await Promise.all([project.worker(), project.worker(['--queue', 'gpu'])]);
    expect((await (await project.begin()).report()).state).toBe('success');
    const workersOf = (queue) =>
      project
        .recordsOf(queue)
        .slice(3)
        .map(({ worker }) => worker);
    expect(workersOf('default')).toEqual(new Array(3).fill(general.pid));
    expect(workersOf('gpu')).toEqual(new Array(3).fill(gpu.pid));
    expect(await pollers('gpu', 'activity')).toBeGreaterThan(0);
    expect(await pollers('gpu', 'workflow')).toBe(0);
  });

  test("never takes another project's tasks, even for a DAG of the same id", async ({ expect }) => {
    const projects = await Promise.all(['one', 'two'].map((name) => projectOf(server, gated(name))));
    for (const project of projects) project.open('go');
    await Promise.all(projects.map((project) => workerHere(project)));
    const runs = await Promise.all([0, 1, 0, 1, 0, 1].map((index) => projects[index].begin()));
    const outputs = await Promise.all(runs.map(async (run) => (await run.report()).tasks.work.output));
    expect(outputs).toEqual(['one', 'two', 'one', 'two', 'one', 'two']);
  });

  test('carries on after the server is killed and restarted', async ({ expect }) => {
    const own = await testServer();
    const project = await projectOf(own, gated('done'));
    await project.worker();
    const run = await project.begin();
    await expect.poll(() => project.records()).toHaveLength(1);
    await own.restart();
    project.open('go');
    await expect.poll(() => run.handle.describe()).toBeDefined();
    expect((await run.report()).tasks.work).toMatchObject({ state: 'success', attempts: 1 });
    expect((await (await project.begin()).report()).state).toBe('success');
  });

  test('refuses to start with the cause, and leaves no process', async ({ expect }) => {
    const project = testProject({ server, files: dagFile(`record({}); ${gated('')}`) });
    const address = await deadAddress();
    await expect(workerHere(project, { address })).rejects.toThrow(`Cannot reach Temporal at ${address}`);
    await expect(workerHere(project, { path: `${project.dir}/missing` })).rejects.toMatchObject({ code: 'bad_input' });
    await expect(workerHere(project, { concurrency: 0 })).rejects.toThrow('whole number above 0');
    project.write(dagFile(`record({}); process.kill(process.pid, 'SIGKILL');`));
    await expect(workerHere(project)).rejects.toThrow('The process that loads the DAG files was killed by SIGKILL');
    expect(project.records().filter(({ pid }) => isRunning(pid))).toEqual([]);
  });
});
