import { describe, test } from 'vitest';
import { date, externalStage, idOf } from './external-stage.js';

const { client, ran, other, temporal, begin, finish, why } = await externalStage([
  'values',
  'large',
  'cancelled',
  'beating',
  'terminated',
]);

describe.concurrent("another application's workflows and activities", () => {
  test('take arguments from inputs, item by item, and give outputs', async ({ expect }) => {
    const { state, tasks } = await finish('values');
    expect(state).toBe('success');
    expect(tasks.call.output).toEqual([
      ['a', date],
      ['bb', date],
    ]);
    expect(tasks.measure).toMatchObject({ output: 100_000, attempts: 1 });
    expect(other.ids('values')).toEqual([0, 1].map((index) => `${idOf('values')}/call[${index}]/0.1`));
  });

  test('can read arguments of a size that our codec would compress', async ({ expect }) => {
    expect((await finish('large')).tasks.call.output).toEqual(['x'.repeat(200_000)]);
  });

  test.for(['cancelled', 'beating'])(
    'a cancel reaches the call of %s, before the teardown',
    async (dagId, { expect }) => {
      await begin(dagId);
      await expect.poll(() => other.seen(dagId)).toEqual(['began']);
      expect((await client.status(dagId, date)).tasks.call.state).toBe('running');
      expect(await why(dagId)).toMatchObject({
        cause: 'running',
        message: expect.stringContaining('task queue "billing"'),
      });
      await client.cancel(dagId, date);
      await expect.poll(() => ran(dagId, 'tidy')).toHaveLength(1);
      expect(other.seen(dagId)).toEqual(['began', 'cancelled']);
      expect((await client.wait(dagId, date)).tasks.call.state).toBe('cancelled');
    },
  );

  test('a terminated run cancels it, and a rerun starts it afresh', async ({ expect }) => {
    await begin('terminated');
    await expect.poll(() => other.seen('terminated')).toEqual(['began']);
    await temporal.terminate(idOf('terminated'));
    await expect.poll(() => other.seen('terminated')).toEqual(['began', 'cancelled']);
    await client.wait('terminated', date);
    await client.rerun('terminated', date);
    await expect.poll(() => other.ids('terminated')).toHaveLength(2);
    await other.release(other.ids('terminated')[1]);
    expect((await client.wait('terminated', date)).tasks.call.output).toBe('released');
  });
});
