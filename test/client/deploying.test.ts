// Deploys that are cut short, or that meet each other, beside another application's Schedules.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { deploy as deployWith } from '../../src/client/deploy/deploy.js';
import { openContext } from '../../src/temporal/connect.js';
import { readSchedule } from '../../src/temporal/schedule.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';
import { IMPORTS, stage } from './stage.js';

const server = await testServer();
const source = (id: string, task: string, slots = 1) =>
  `export const ${id} = dag({ id: '${id}', tasks: [step('${task}', { pool: t.pool('${id}', ${slots}) })] });`;
const STAYS = source('stays', 'first');
const { project, client, edit, deploy, ran } = await stage(server, STAYS);
const temporal = await temporalOf(project);
await deploy();
await project.worker();

const deployed = async (dagId: string) => (await readSchedule(temporal.client, dagId))?.deployment.plan.version;
const kept = async (dagId: string) => {
  const ledger = await temporal.ledger(dagId);
  return ledger.provisional ? 'provisional' : ledger.dag.version;
};

/** A deploy whose first write to a Schedule goes through `around`. */
async function deployAround(around: (write: () => Promise<unknown>) => Promise<unknown>, options = {}) {
  const context = await openContext(project.clientOptions, project.dir);
  const service = context.temporal.workflowService;
  for (const method of ['createSchedule', 'updateSchedule'] as const) {
    const real = service[method].bind(service);
    vi.spyOn(service, method).mockImplementationOnce((request) => around(() => real(request)));
  }
  return deployWith(context, project.dags, options).finally(() => context.close());
}

const killed = (when: 'before' | 'after', options = {}) =>
  expect(
    deployAround(async (write) => {
      if (when === 'after') await write();
      throw new Error('killed');
    }, options),
  ).rejects.toThrow();

async function taskOfRun(dagId: string) {
  const { logicalDate } = await client.trigger(dagId);
  await client.wait(dagId, logicalDate);
  return ran(dagId).at(-1).task;
}

test('a deploy that is killed before it writes the Schedule changes nothing', async () => {
  const version = await deployed('stays');
  edit(source('stays', 'crashed'));
  await killed('before');
  expect(await taskOfRun('stays')).toBe('first');
  expect([await deployed('stays'), await kept('stays')]).toEqual([version, version]);
});

test('keepers follow by themselves a deploy that is killed just after it', async () => {
  const old = await deployed('stays');
  edit(source('stays', 'second'));
  await killed('after');
  // In a file of its own, so that the version of the other stays the same.
  project.write({ 'dags/born.ts': IMPORTS + source('born', 'first') });
  await killed('after');
  const versions = [await deployed('stays'), await deployed('born')];
  expect(versions[0]).not.toBe(old);
  await expect.poll(async () => [await kept('stays'), await kept('born')]).toEqual(versions);

  rmSync(join(project.dags, 'born.ts'));
  await killed('after', { prune: true });
  await expect.poll(async () => (await temporal.ledger('born')).retirement).toBeDefined();
});

test('the next command does not wait for that', async () => {
  edit(source('stays', 'third'));
  await killed('after');
  await client.dag('stays');
  await expect.poll(() => kept('stays')).toBe(await deployed('stays'));
});

test('--prune ends the keeper of a DAG whose Schedule was never created', async () => {
  edit(source('stays', 'third') + source('unborn', 'first'));
  await killed('before');
  const listed = () => temporal.client.workflow.count(`WorkflowId = 'unborn/keeper'`);
  await expect.poll(listed).toMatchObject({ count: 1 });
  edit(source('stays', 'third'));
  await deploy({ prune: true });
  expect((await temporal.describe('unborn/keeper')).status.name).toBe('TERMINATED');
  expect((await temporal.describe('stays/keeper')).status.name).toBe('RUNNING');
});

test.each(['stays', 'fresh'])('of two deploys of "%s", the first to write wins, and the other says so', async (id) => {
  edit(source(id, 'loser', 2));
  let winner;
  const report = await deployAround(async (write) => {
    edit(source(id, 'winner', 3));
    [winner] = await deploy();
    return write();
  });
  expect(report).toMatchObject({ dags: [], faults: [{ dagId: id, cause: expect.stringMatching(/^Another command/) }] });
  expect(await deployed(id)).toBe(winner.version);
  await expect.poll(() => kept(id)).toBe(winner.version);
  await expect.poll(async () => (await client.pools()).find(({ name }) => name === id)?.slots).toBe(3);
});

test('a pause during a deploy undoes neither', async () => {
  edit(source('stays', 'fourth'));
  const { dags } = await deployAround((write) => client.pause('stays').then(write));
  expect(await client.dag('stays')).toMatchObject({ paused: true, version: dags[0].version });
});

test("another application's encrypted payloads are never decoded", async () => {
  const secret = { metadata: { encoding: Buffer.from('binary/encrypted') }, data: Buffer.from('?') };
  const memo = { fields: { note: secret } };
  const start = {
    workflowType: { name: 'theirs' },
    taskQueue: { name: 'theirs' },
    input: { payloads: [secret] },
    memo,
  };
  const { workflowService } = temporal.client;
  await workflowService.createSchedule({
    namespace: 'default',
    scheduleId: 'theirs',
    requestId: 'schedule',
    memo,
    schedule: { spec: {}, action: { startWorkflow: { ...start, workflowId: 'theirs' } } },
  });
  for (const workflowId of ['theirs', 'theirs/keeper']) {
    await workflowService.startWorkflowExecution({ ...start, namespace: 'default', workflowId, requestId: workflowId });
  }
  const listed = async () => (await workflowService.listSchedules({ namespace: 'default' })).schedules;
  await expect.poll(listed).toContainEqual(expect.objectContaining({ scheduleId: 'theirs' }));

  expect((await client.dags()).map(({ dagId }) => dagId)).toEqual(['born', 'fresh', 'stays']);
  await expect(client.dag('theirs')).rejects.toMatchObject({ code: 'not_found' });
  edit(source('stays', 'fourth') + source('theirs', 'first'));
  expect(await client.deploy(project.dags)).toMatchObject({
    dags: [{ dagId: 'stays' }],
    faults: [{ dagId: 'theirs', cause: 'A Temporal Schedule that is not a DAG has this id.' }],
  });
});
