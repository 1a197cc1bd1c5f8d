import { describe, expect, test } from 'vitest';
import { needingWorker, showsWorker } from '../../src/temporal/needing-worker.js';
import { keeperId, taskQueue } from '../../src/protocol/names.js';
import { FORMAT } from '../../src/protocol/release.js';
import { openContext } from '../../src/temporal/connect.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';
import { LONG } from '../support/long.js';

const server = await testServer();
const context = await openContext(testProject({ server }).clientOptions);
cleanUpLater(() => context.close());
const { temporal } = context;

/** A workflow that nothing runs, so that each query of it goes unanswered. */
async function unserved(name: string) {
  const handle = await temporal.workflow.start('idle', {
    workflowId: name,
    taskQueue: name,
    workflowTaskTimeout: '2m',
  });
  return { execution: await handle.describe(), query: () => handle.query('anything') };
}

/** Takes a workflow task, as a worker does, and never gets round to it. */
const takeTask = (name: string) =>
  temporal.withDeadline(Date.now() + 60_000, () =>
    temporal.workflowService.pollWorkflowTaskQueue({ namespace: 'default', taskQueue: { name }, identity: 'slow' }),
  );

test.each([
  [{}, false],
  [{ polledAt: 2 }, true],
  [{ workflowTask: 'taken' }, true],
  [{ events: 9 }, true],
  [{ events: 9, workflowTask: 'waiting' }, false],
] as const)('whether a change of %j shows a worker: %s', (change, shown) => {
  const before = { polledAt: 1, events: 5 };
  expect(showsWorker(before, { ...before, ...change })).toBe(shown);
});

describe.concurrent('a call that needs a worker', () => {
  test('fails after one try with nothing polling, and says to start one', async ({ expect }) => {
    const { execution, query } = await unserved('deserted');
    let tries = 0;
    const answer = needingWorker(temporal, execution, () => (tries++, query()));
    await expect(answer).rejects.toMatchObject({ code: 'no_worker', message: expect.stringContaining('Start one') });
    expect(tries).toBe(1);
  });

  test('says in the end that a slow one is too busy, and not that it is missing', async ({ expect }) => {
    const { execution, query } = await unserved('busy');
    await takeTask('busy');
    const answer = needingWorker(temporal, execution, () => temporal.withDeadline(Date.now() + 200, query));
    await expect(answer).rejects.toMatchObject({ code: 'no_worker', message: expect.stringContaining('too busy') });
  });

  test("outwaits one that sits on the keeper's task", async ({ expect }) => {
    const { project, client, deploy } = await stage(
      server,
      `const inputs = { given: t.params(z.object({ size: z.number() })) };
      export default dag({ id: 'slow', tasks: [step('a', { inputs })] });`,
    );
    await deploy();
    await takeTask(taskQueue(project.name));
    await project.worker();
    const run = await client.trigger('slow', { params: { size: 1 } });
    expect((await client.wait('slow', run.logicalDate)).state).toBe('success');
  });

  test('reports a keeper whose tasks keep failing, and that the request is kept', async ({ expect }) => {
    const { project, client, deploy } = await stage(server, `export default dag({ id: 'stuck', tasks: [step('a')] });`);
    await deploy();
    await project.worker();
    const keeper = temporal.workflow.getHandle(keeperId('stuck'));
    const { workflowId, type, taskQueue, memo } = await keeper.describe();
    const [args, workflowIdConflictPolicy] = [[{ release: FORMAT + 1, args: [] }], 'TERMINATE_EXISTING'] as const;
    await temporal.workflow.start(type, { workflowId, taskQueue, memo, args, workflowIdConflictPolicy });
    // From this attempt on, Temporal refuses queries instead of letting them wait.
    await expect.poll(async () => (await keeper.describe()).raw.pendingWorkflowTask?.attempt ?? 0).toBeGreaterThan(2);
    await expect(client.trigger('stuck')).rejects.toThrow(/keep failing.*request is kept/);
  });

  test('goes from a killed one to an idle one, and fails clearly when that is killed too', LONG, async ({ expect }) => {
    const { project, client, deploy } = await stage(
      server,
      `export default dag({ id: 'open', ...january, tasks: [t.approval({ id: 'gate' })] });`,
    );
    await deploy();
    const first = await project.worker();
    await client.trigger('open', { date: day(1) });
    const state = async () => (await client.status('open', day(1))).tasks.gate?.state;
    await expect.poll(state).toBe('waiting');
    const second = await project.worker();
    await first.kill();
    expect(await state()).toBe('waiting');

    await second.kill();
    const commands = [project.cli('status', 'open', day(1)), project.cli('logs', 'open', day(1), 'gate')];
    const refusal = { code: 3, stderr: expect.stringContaining('No worker is polling') };
    const reads = [client.why('open', day(1)), client.grid('open')];
    expect(await Promise.all([...commands, ...reads])).toEqual([
      expect.objectContaining(refusal),
      expect.objectContaining(refusal),
      expect.objectContaining({ cause: 'no_worker' }),
      [expect.objectContaining({ state: 'running', tasks: {} })],
    ]);
  });
});
