import { CancelledFailure } from '@temporalio/common';
import { test } from 'vitest';
import { dag, task } from '../../src/index.js';
import { executeStage } from './execute-stage.js';
import { day } from './stage.js';

const { project, client, ran } = await executeStage();

test.concurrent('execute gives the pass that it asked for, even after others on its date', async ({ expect }) => {
  const double = task({ id: 'double', run: () => 0 });
  const twice = dag({ id: 'twice', tasks: [double] });
  const order = (n: number) => client.execute(twice, { id: `order ${n}`, date: day(1), params: { n } });
  expect((await order(1)).output(double)).toBe(2);
  const failed = await order(-1);
  expect(failed).toMatchObject({ state: 'failed', rerun: 1 });
  expect(() => failed.output(double)).toThrow('its state is failed (Negative.)');
  expect(() => failed.output(task({ id: 'other', run() {} }))).toThrow('has no task "other"');

  const again = await order(1);
  expect([again.rerun, again.output(double)]).toEqual([0, 2]);
  expect(ran('twice')).toHaveLength(2);
});

test.concurrent("an activity's signal calls the pass off only for a cancel", async ({ expect }) => {
  async function abortWith(dagId: string, reason: Error) {
    const controller = new AbortController();
    const waiting = client.execute(dagId, { id: 'order', params: { n: 4 }, signal: controller.signal });
    await expect.poll(() => ran(dagId)).toHaveLength(1);
    controller.abort(reason);
    await expect(waiting).rejects.toBe(reason);
  }
  await Promise.all([
    abortWith('retried', new CancelledFailure('TIMED_OUT')),
    abortWith('cancelled', new CancelledFailure('CANCELLED')),
  ]);
  project.open('retried');
  const again = (dagId: string) => client.execute(dagId, { id: 'order', params: { n: 4 } });
  expect(await again('retried')).toMatchObject({ state: 'success', tasks: { double: { output: 8, attempts: 1 } } });
  expect(await again('cancelled')).toMatchObject({ state: 'cancelled' });
});
