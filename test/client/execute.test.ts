import { Context } from '@temporalio/activity';
import { describe, test } from 'vitest';
import { dag, task } from '../../src/index.js';
import { otherApplication } from '../support/other-application.js';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';

const server = await testServer();
const { project, client, ran, deploy } = await stage(
  server,
  `const given = t.params(z.object({ n: z.number().default(0) }));
  const double = step('double', { inputs: { given } }, async ({ inputs: { given: { n } }, dagId, signal }) => {
    if (n < 0) throw new Error('Negative.');
    if (dagId !== 'twice') await gate(dagId, signal);
    return 2 * n;
  });
  export default [
    dag({ id: 'twice', ...january, tasks: [double] }),
    ...['retried', 'cancelled'].map((id) => dag({ id, tasks: [double] })),
  ];`,
);

const attempts: string[] = [];
async function runDag(dagId: string) {
  const { info, heartbeat, cancellationSignal: signal } = Context.current();
  attempts.push(dagId);
  // The first attempt of one of them sends no heartbeat until Temporal has given it up.
  const isSilent = () => dagId === 'retried' && attempts.filter((id) => id === dagId).length === 1;
  const timer = setInterval(() => isSilent() || heartbeat(), 100);
  try {
    const id = `${info.workflowExecution.runId}/${info.activityId}`;
    return await client.execute(dagId, { id, params: { n: 21 }, signal });
  } finally {
    clearInterval(timer);
    attempts.push(`${dagId} ended`);
  }
}
const [other] = await Promise.all([otherApplication(server, { activities: { runDag } }), project.worker(), deploy()]);
const call = (dagId: string, heartbeatTimeout: string) =>
  other.temporal.workflow.start('callDag', {
    workflowId: `call-${dagId}`,
    taskQueue: other.taskQueue,
    args: [dagId, heartbeatTimeout],
  });

describe.concurrent('execute', () => {
  test('gives the pass that it asked for, even after others on its date', async ({ expect }) => {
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

  test('an activity that times out and is retried gets the same pass', async ({ expect }) => {
    const handle = await call('retried', '2s');
    await expect.poll(() => attempts).toContain('retried ended');
    project.open('retried');
    expect(await handle.result()).toMatchObject({ state: 'success', tasks: { double: { output: 42 } } });
    expect(await client.runs({ dagId: 'retried' })).toHaveLength(1);
    expect(ran('retried')).toHaveLength(1);
  });

  test("a cancel of the activity's workflow reaches the run", async ({ expect }) => {
    const handle = await call('cancelled', '1m');
    await expect.poll(() => ran('cancelled')).toHaveLength(1);
    await handle.cancel();
    await expect(handle.result()).rejects.toThrow('cancelled');
    expect((await client.wait('cancelled', 'latest')).state).toBe('cancelled');
    expect((await client.history({ dagId: 'cancelled' })).map(({ action }) => action)).toEqual([
      'deploy',
      'trigger',
      'cancel',
    ]);
  });
});
