import { describe, test } from 'vitest';
import { date, externalStage, idOf } from './external-stage.js';

const { project, client, ran, other, worker, temporal, begin, finish, why } = await externalStage();

describe.concurrent("another application's workflows and activities", () => {
  test.for([
    ['declined', 2, 'The workflow "refuse" failed: The card was declined.'],
    ['final', 1, 'The card was declined.'],
    ['misshapen', 1, 'The output breaks its schema'],
  ] as const)('%s fails, having started its workflow %i times', async ([dagId, times, error], { expect }) => {
    const { call } = (await finish(dagId)).tasks;
    expect(call).toMatchObject({ state: 'failed', attempts: times, error: expect.stringContaining(error) });
    expect(other.ids(dagId)).toHaveLength(times);
    let log = '';
    for await (const text of client.logs(dagId, date, 'call')) log += text;
    expect(log).toContain(error);
  });

  test('a result that is not JSON fails the task', async ({ expect }) => {
    expect((await finish('binary')).tasks.call.error).toContain('The result of the workflow "bytes" is not JSON.');
  });

  test('arguments that hold a secret are not sent', async ({ expect }) => {
    expect((await finish('leaky')).tasks.call.error).toContain('args[0] holds the secret BILLING_KEY');
    expect(other.seen('leaky')).toEqual([]);
  });

  test('a timeout reaches it', async ({ expect }) => {
    expect((await finish('late')).tasks.call.error).toContain('The workflow "hold" timed out after 5s');
    const { status } = await temporal.describe(`${idOf('late')}/call/0.1`);
    // On a slow machine it may not have begun by then.
    expect(other.seen('late').length > 0 ? ['CANCELLED'] : ['CANCELLED', 'TERMINATED']).toContain(status.name);
  });

  test('a run that is due to continue as new starts it once, and does not cancel it', async ({ expect }) => {
    await begin('renewed');
    await expect
      .poll(async () => (await temporal.describe(idOf('renewed')).catch(() => undefined))?.historyLength)
      .toBeGreaterThan(100);
    await expect.poll(() => other.seen('renewed')).toEqual(['began']);
    await other.release(other.ids('renewed')[0]);
    expect((await client.wait('renewed', date)).state).toBe('success');
    expect((await temporal.histories(idOf('renewed'))).length).toBeGreaterThan(1);
    expect(other.seen('renewed')).toEqual(['began']);
  });

  test.for([
    ['unknown', 'The workers of the task queue "billing" cannot start the workflow "sendInvoice"'],
    ['unregistered', 'mesure is not registered'],
    ['unserved_late', 'timed out after 2s: no worker is polling the task queue "biling"'],
  ])('%s says what is wrong, in `why` too', async ([dagId, message], { expect }) => {
    expect((await finish(dagId)).tasks.call.error).toContain(message);
    expect((await why(dagId)).message).toContain(message);
    const children = (await temporal.describe(idOf(dagId))).raw.pendingChildren;
    expect(children).toEqual([]);
  });

  test.for(['unserved', 'unserved_activity'])(
    '%s waits for a worker, says so, and can be cancelled',
    async (dagId, { expect }) => {
      await begin(dagId);
      await expect
        .poll(() => why(dagId))
        .toMatchObject({
          cause: 'no_worker',
          task: 'call',
          message: expect.stringContaining('no worker is polling the task queue "biling"'),
        });
      await client.cancel(dagId, date);
      expect((await client.wait(dagId, date)).state).toBe('cancelled');
    },
  );

  test('one that ignores its cancel is waited for only so long', async ({ expect }) => {
    expect((await finish('stubborn')).tasks.call.error).toContain('timed out after 10s');
    expect((await temporal.describe(other.ids('stubborn')[0])).status.name).toBe('RUNNING');
  });

  test("the run's own timeout reaches it", async ({ expect }) => {
    expect(await finish('overdue')).toMatchObject({ state: 'failed', tasks: { call: { state: 'cancelled' } } });
    expect(other.seen('overdue')).toEqual(['began', 'cancelled']);
  });

  test('an activity that sends no heartbeat fails', async ({ expect }) => {
    expect((await finish('silent')).tasks.call.error).toBe('The activity "doze" sent no heartbeat for 1s.');
  });

  test('one that somebody terminates is not retried', async ({ expect }) => {
    await begin('stopped');
    await expect.poll(() => other.seen('stopped')).toEqual(['began']);
    await temporal.terminate(other.ids('stopped')[0]);
    const { call } = (await client.wait('stopped', date)).tasks;
    expect(call).toMatchObject({ attempts: 1, error: 'The workflow "hold" was terminated in Temporal.' });
  });

  test('`tempodag run` says that it cannot reach one', async ({ expect }) => {
    const { code, all } = await project.cli('run', 'dags/all.ts', '--dag', 'large');
    expect({ code, all }).toEqual({ code: 1, all: expect.stringContaining('has a Temporal of its own') });
  });
});

test('a map of more items than may be under way, with large arguments, ends', async ({ expect }) => {
  const { state, tasks } = await finish('many');
  expect(state).toBe('success');
  expect(tasks.call.output).toEqual(Array(520).fill(15_000));
});

test('a killed worker does not start it again, and it ends while there is none', async ({ expect }) => {
  await begin('killed');
  await expect.poll(() => other.seen('killed')).toEqual(['began']);
  await worker.kill();
  const [id] = other.ids('killed');
  await other.release(id);
  await other.temporal.workflow.getHandle(id).result();
  await project.worker();
  expect((await client.wait('killed', date)).tasks.call).toMatchObject({ output: 'released', attempts: 1 });
  expect(other.seen('killed')).toEqual(['began']);
  expect(ran('killed', 'last')).toHaveLength(1);
});
