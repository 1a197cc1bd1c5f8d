import { Context } from '@temporalio/activity';
import { describe, test } from 'vitest';
import { otherApplication } from '../support/other-application.js';
import { executeStage } from './execute-stage.js';

const { server, project, client, ran } = await executeStage();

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
const other = await otherApplication(server, { activities: { runDag } });
const call = (dagId: string, heartbeatTimeout: string) =>
  other.temporal.workflow.start('callDag', {
    workflowId: `call-${dagId}`,
    taskQueue: other.taskQueue,
    args: [dagId, heartbeatTimeout],
  });

describe.concurrent('execute', () => {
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
