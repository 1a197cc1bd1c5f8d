// What a later release has stored is refused, and left as it is.
import { expect, test } from 'vitest';
import { migrateAsset } from '../../src/core/asset/migrate.js';
import { migrateRecord, migrateStart } from '../../src/core/run/migrate.js';
import { migrateDeployment, migrateLedger, migrateRequest } from '../../src/core/keeper/migrate.js';
import { REQUEST_SIGNAL } from '../../src/protocol/requests.js';
import { migratePlan } from '../../src/protocol/migrate-plan.js';
import { migratePool } from '../../src/core/pool/migrate.js';
import { keeperId, taskQueue, WORKFLOW_TYPES } from '../../src/protocol/names.js';
import { FORMAT, migrate, NewerFormat } from '../../src/protocol/release.js';
import { MEMO_KEY } from '../../src/protocol/run.js';
import { openContext } from '../../src/temporal/connect.js';
import { day, stage } from '../client/stage.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testServer } from '../support/server.js';

const newer = { format: FORMAT + 1 };

test('a migration takes the steps from the stored format on, and leaves what it was given alone', () => {
  const stored = Object.freeze({ format: 1, steps: [] });
  const steps = Object.fromEntries([0, 1, FORMAT].map((n) => [n, (old) => ({ ...old, steps: [...old.steps, n] })]));
  expect(migrate('It', stored, steps)).toEqual({ format: FORMAT, steps: [1] });
});

const migrations = {
  migrateAsset,
  migrateDeployment,
  migrateLedger,
  migratePlan,
  migratePool,
  migrateRecord,
  migrateRequest,
  migrateStart,
};
test.each(Object.entries(migrations))('%s refuses a newer format', (_, read) => {
  expect(() => read(newer)).toThrow(NewerFormat);
});

test("a newer Plan is refused inside a record or deploy of today's format", () => {
  for (const read of [migrateRecord, migrateDeployment]) {
    expect(() => read({ format: FORMAT, plan: { ...newer, id: 'etl' } })).toThrow(/The Plan of "etl" has format/);
  }
});

test('a newer request is refused with a warning, and a newer keeper waits for a newer worker', async () => {
  const { project, client, deploy } = await stage(
    await testServer(),
    `export default dag({ id: 'etl', ...january, tasks: [step('load')] });`,
  );
  const context = await openContext(project.clientOptions, project.dir);
  cleanUpLater(() => context.close());
  const { workflow } = context.temporal;
  const keeper = workflow.getHandle(keeperId('etl'));
  await Promise.all([deploy(), project.worker()]);

  await keeper.signal(REQUEST_SIGNAL, { ...newer, id: 'a', request: { type: 'nudge' } });
  await expect
    .poll(async () => (await client.dag('etl')).warnings.join())
    .toMatch(/request has format \d+, from a newer/);
  await client.trigger('etl', { date: day(1) });
  expect((await client.wait('etl', day(1))).state).toBe('success');

  await keeper.terminate();
  const memo = { [MEMO_KEY]: newer };
  const args = [{ release: FORMAT + 1, args: [] }];
  await workflow.start(WORKFLOW_TYPES.keeper, {
    workflowId: keeper.workflowId,
    taskQueue: taskQueue(project.name),
    memo,
    args,
  });
  const failures = async () =>
    (await keeper.fetchHistory()).events.flatMap(
      (event) => event.workflowTaskFailedEventAttributes?.failure.message ?? [],
    );
  await expect.poll(failures).toEqual([expect.stringMatching(/etl\/keeper has format \d+, from a newer tempodag/)]);
  expect(await keeper.describe()).toMatchObject({ status: { name: 'RUNNING' }, memo });

  await keeper.terminate();
  const { runId } = await keeper.describe();
  for (const command of [['runs', 'etl'], ['deploy'], ['trigger', 'etl']]) {
    expect(await project.cli(...command)).toMatchObject({ code: 2, stderr: expect.stringMatching(/Upgrade tempodag/) });
  }
  expect(await keeper.describe()).toMatchObject({ runId, memo });
});
