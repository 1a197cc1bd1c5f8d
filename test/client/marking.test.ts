import { existsSync, readdirSync } from 'node:fs';
import { NativeConnection, Worker } from '@temporalio/worker';
import { describe, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { runId, taskQueue } from '../../src/protocol/names.js';
import { localActivities } from '../../activities/system/index.js';
import { temporalOf } from '../support/temporal.js';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';
import { LONG } from '../support/long.js';

const server = await testServer();
const SECRET = 'Quiet-Harbor-4821-xyz';
const range = (from, to) => ({ from: day(from), to: day(to) });

describe('with a worker', async () => {
  const { project, client, ran, deploy } = await stage(
    server,
    `const broken = ({ logicalDate }) => { if (logicalDate.day !== 2) throw new Error('broken'); return 5; };
    const doubled = (output, inputs) => [step('double', { inputs: { n: step('count', { output, inputs }, broken) } }, ({ inputs }) => (inputs.n ?? 1) * 2)];
    const fetch = step('fetch', { inputs: { x: t.each([1, 2]) }, output: z.number() }, broken);
    export default [
      dag({ id: 'typed', ...january, tasks: doubled(z.number().transform(Math.round)) }),
      dag({ id: 'ranged', ...january, tasks: doubled() }),
      dag({ id: 'optional', ...january, tasks: doubled(z.number().optional()) }),
      dag({ id: 'secret', ...january, tasks: doubled(undefined, { token: t.secret('SHOP_TOKEN') }) }),
      dag({ id: 'mapped', ...january, tasks: [step('all', { inputs: { fetch } }, ({ inputs }) => inputs.fetch)] }),
      dag({ id: 'nullable', ...january, tasks: doubled() }),
      dag({ id: 'swept', ...january, tasks: [step('b', { after: [step('a')] })] }),
    ];`,
  );
  await Promise.all([project.worker([], { SHOP_TOKEN: SECRET }), deploy()]);
  const run = async (dagId, number = 1) => {
    await client.trigger(dagId, { date: day(number) });
    return client.wait(dagId, day(number));
  };
  const count = { tasks: ['count'], as: 'success' };

  test('a mark is refused without an output that a consumer needs, or with one that does not fit', async ({
    expect,
  }) => {
    await run('typed');
    const mark = (...more) => project.cli('mark', 'typed', day(1), '--task', 'count', '--as', 'success', ...more);
    expect(await mark()).toMatchObject({ code: 2, stderr: expect.stringContaining('--as success --output JSON') });
    for (const [options, message] of [
      [{ output: 'many' }, 'breaks its schema'],
      [{ output: 'x'.repeat(20_000) }, 'at most 16 KB'],
      [{ output: 1, as: 'failed' }, 'Drop --output'],
      [{ output: 1, tasks: [] }, 'a single --task'],
    ])
      await expect(client.mark('typed', day(1), { ...count, ...options })).rejects.toThrow(message);
    expect(await client.status('typed', day(1))).toMatchObject({ state: 'failed', rerun: 0 });

    expect(await mark('--output', '20.8')).toMatchObject({ code: 0 });
    expect(await client.wait('typed', day(1))).toMatchObject({ state: 'success', tasks: { double: { output: 42 } } });
  });

  test('null is an output like any other', async ({ expect }) => {
    await run('nullable');
    await project.json('mark', 'nullable', day(1), '--task', 'count', '--as', 'success', '--output', 'null');
    expect((await client.wait('nullable', day(1))).tasks).toMatchObject({
      count: { output: null },
      double: { output: 2 },
    });
  });

  test('a mark needs no output where the schema allows none', async ({ expect }) => {
    await run('optional');
    await client.mark('optional', day(1), count);
    expect((await client.wait('optional', day(1))).tasks.double.output).toBe(2);
  });

  test('an output over a range replaces none', async ({ expect }) => {
    await Promise.all([run('ranged', 1), run('ranged', 2)]);
    await expect(client.mark('ranged', range(1, 2), count)).rejects.toThrow(`has none at ${day(1)}`);
    await client.mark('ranged', range(1, 2), { ...count, output: 0 });
    const outputs = [1, 2].map(async (number) => (await client.wait('ranged', day(number))).tasks.count.output);
    expect(await Promise.all(outputs)).toEqual([0, 5]);
  });

  test("a mapped task's output is checked item by item", async ({ expect }) => {
    await run('mapped');
    const mark = (output) => client.mark('mapped', day(1), { tasks: ['fetch'], as: 'success', output });
    await expect(mark(1)).rejects.toThrow('is mapped');
    await expect(mark([1])).rejects.toThrow('has 2 items');
    await expect(mark([1, 'two'])).rejects.toThrow('breaks its schema');
    await mark([3, 4]);
    expect((await client.wait('mapped', day(1))).tasks.all.output).toEqual([3, 4]);
  });

  test('an output that holds a secret is refused, and stays out of Temporal and the store', async ({ expect }) => {
    await run('secret');
    await expect(client.mark('secret', day(1), { ...count, output: { token: SECRET } })).rejects.toThrow('SHOP_TOKEN');
    const { client: temporal } = await temporalOf(project);
    const query = 'WorkflowId STARTS_WITH "secret/output-"';
    const call = async () => (await temporal.workflow.list({ query })[Symbol.asyncIterator]().next()).value;
    await expect.poll(call).toBeDefined();
    const { events } = await temporal.workflow.getHandle((await call()).workflowId).fetchHistory();
    const input = events[0].workflowExecutionStartedEventAttributes.input.payloads[0].data.toString();
    expect([input.includes('"count"'), input.includes(SECRET)]).toEqual([true, false]);
    const stored = existsSync(project.store) ? readdirSync(project.store, { recursive: true }) : [];
    expect(stored.filter((name) => /output-.*json$/.test(name))).toEqual([]);
  });

  test('a rerun of a range says what it passed over, and --failed redoes a success marked as failed', async ({
    expect,
  }) => {
    await run('swept');
    await client.mark('swept', range(2, 3), { as: 'success' });
    const { stderr } = await project.cli(
      'rerun',
      'swept',
      '--from',
      day(1),
      '--to',
      day(3),
      '--task',
      'b',
      '--dry-run',
    );
    expect(stderr).toMatch(/Passed over 2 dates.*tempodag rerun swept "2024-01-02/s);

    await client.mark('swept', day(1), { as: 'failed' });
    expect((await client.rerun('swept', range(1, 3), { failed: true })).runs).toMatchObject([{ tasks: ['a', 'b'] }]);
    expect((await client.wait('swept', day(1))).state).toBe('success');
    expect(ran('swept').map(({ task }) => task)).toEqual(['a', 'b', 'a', 'b']);
  });
});

const REQUESTS = {
  cancel: (client, id) => client.cancel(id, day(1)),
  failed: (client, id) => client.mark(id, day(1), { as: 'failed' }),
  success: (client, id) => client.mark(id, day(1), { as: 'success' }),
  backfill: async (client, id) => client.cancelBackfill(id, (await client.backfills(id))[0].id),
  task: (client, id) => client.mark(id, day(1), { tasks: ['pay'], as: 'failed' }),
};
const OUTCOMES = ['cancelled', 'failed', 'success', 'cancelled', 'failed'];
/** A DAG for each request. */
const ids = (situation) => Object.keys(REQUESTS).map((request) => `${situation}_${request}`);
const PAYING = `const dags = (ids, options, more) =>
  ids.map((id) => dag({ id, ...january, tasks: [step('ship', { after: [step('pay', options, more)] })] }));`;
const request = (client, dagIds) => Promise.all(dagIds.map((id) => REQUESTS[id.split('_')[1]](client, id)));
const outcomes = (client, dagIds) => Promise.all(dagIds.map(async (id) => (await client.wait(id, day(1))).state));

test('nothing starts after a cancel or mark that was accepted with no worker', async ({ expect }) => {
  const { project, client, deploy } = await stage(
    server,
    `${PAYING}
    export default [
      ...dags(${JSON.stringify(ids('delayed'))}, { retries: 1, retryDelay: '10s' }, async ({ attempt }) => {
        await gate('fail');
        if (attempt === 1) throw new Error('declined');
      }),
      ...dags(${JSON.stringify(ids('scheduled'))}, { queue: 'bank' }),
    ];`,
  );
  const [worker, temporal] = await Promise.all([project.worker(), temporalOf(project), deploy()]);
  const all = [...ids('delayed'), ...ids('scheduled')];
  const described = async (id) => (await temporal.describe(runId(id, Date.parse(day(1))))).raw;
  await Promise.all(all.map((id) => client.backfill(id, range(1, 1))));
  for (const id of all) await expect.poll(async () => (await described(id)).pendingActivities.length).toBe(1);
  await expect.poll(() => project.records().length).toBe(5);
  project.open('fail');
  for (const id of ids('delayed'))
    await expect.poll(async () => (await client.status(id, day(1))).tasks.pay.state).toBe('up_for_retry');
  expect((await client.status(ids('delayed')[0], day(1))).tasks.pay.retryAt).toMatch(/^20.*Z$/);
  await worker.kill('SIGTERM');

  await request(client, all);
  const isOverdue = async (id) => {
    const { events } = await temporal.client.workflow.getHandle(runId(id, Date.parse(day(1)))).fetchHistory();
    return events.some((event) => event.timerFiredEventAttributes);
  };
  for (const id of ids('delayed')) await expect.poll(() => isOverdue(id)).toBe(true);
  // It runs no workflow, so nothing can pass the requests on before it takes what is waiting.
  await project.worker(['--queue', 'bank']);
  await project.worker();
  expect([await outcomes(client, all), project.records().slice(5)]).toEqual([[...OUTCOMES, ...OUTCOMES], []]);
});

test.for(['no worker', 'its keeper'])(
  'nor does a run that was about to be started, when %s answers',
  LONG,
  async (who, { expect }) => {
    const named = ids(who === 'no worker' ? 'starting' : 'answered');
    const { project, client, deploy } = await stage(server, `${PAYING} export default dags(${JSON.stringify(named)});`);
    const [temporal] = await Promise.all([temporalOf(project), deploy()]);
    // This one runs only workflows, so the keepers ask for these runs to be started, and nothing starts them.
    const connection = await NativeConnection.connect({ address: server.address });
    const deciding = await Worker.create({
      connection,
      taskQueue: taskQueue(project.name),
      workflowBundle: { codePath: packagePath('dist', 'workflow-bundle.js') },
      dataConverter: temporal.client.options.dataConverter,
      activities: localActivities(temporal.client),
      enableNonLocalActivities: false,
      stickyQueueScheduleToStartTimeout: 500,
    });
    await deciding.runUntil(async () => {
      for (const id of named) await client.backfill(id, range(1, 1));
      for (const id of named) await expect.poll(async () => (await temporal.ledger(id)).active).toHaveLength(1);
      if (who === 'its keeper') await request(client, named);
    });
    await connection.close();

    if (who === 'no worker') await request(client, named);
    await project.worker();
    expect([await outcomes(client, named), project.records()]).toEqual([OUTCOMES, []]);
  },
);
