import { randomUUID } from 'node:crypto';
import { defaultPayloadConverter, toPayloads } from '@temporalio/common';
import proto from '@temporalio/proto';
import { Client, Connection } from '@temporalio/client';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { keyOf, Rejoiner } from '../../activities/rejoin.js';
import { rejoinId, workerQueue } from '../../src/protocol/rejoin.js';
import { toInput } from '../../src/protocol/release.js';
import { WORK_FAILURES } from '../../src/protocol/work.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const client = new Client({ connection: await Connection.connect({ address: server.address }) });
afterAll(() => client.connection.close());
const { CommandType } = proto.temporal.api.enums.v1;

/** A worker that has kept jobs 1 and 2, and has been offered an activity for job 2 while only job 1 waited for one. */
async function offeredEarly() {
  const { namespace } = client.options;
  const workflowId = randomUUID();
  const run = await client.workflow.start('driven by hand', { workflowId, taskQueue: workflowId });
  const ref = (job) => ({ workflowId, runId: run.firstExecutionRunId, job });
  const closed = new AbortController();
  onTestFinished(() => closed.abort());
  let isOffered = false;
  const rejoiner = new Rejoiner(client, 'p', closed.signal, (key) => (isOffered = key === keyOf(ref(2))));

  const { taskToken } = await client.withDeadline(Date.now() + 30_000, () =>
    client.workflowService.pollWorkflowTaskQueue({ namespace, taskQueue: { name: workflowId } }),
  );
  const scheduleActivityTaskCommandAttributes = {
    activityId: rejoinId(2),
    activityType: { name: 'rejoin' },
    taskQueue: { name: workerQueue('p', rejoiner.worker) },
    input: { payloads: toPayloads(defaultPayloadConverter, ...toInput({ type: 'rejoin' })) },
    startToCloseTimeout: { seconds: 600 },
    retryPolicy: { maximumAttempts: 1 },
  };
  const commands = [
    { commandType: CommandType.COMMAND_TYPE_SCHEDULE_ACTIVITY_TASK, scheduleActivityTaskCommandAttributes },
  ];
  await client.workflowService.respondWorkflowTaskCompleted({ namespace, taskToken, commands });
  void rejoiner.rejoin(ref(1), true);
  await expect.poll(() => isOffered).toBe(true);
  const found = async (kind) => (await run.fetchHistory()).events.flatMap((event) => event[kind] ?? []);
  return { rejoiner, second: ref(2), found };
}

test('an activity that comes before its job waits for one is kept for that job', async () => {
  const { rejoiner, second, found } = await offeredEarly();
  const { taskToken } = await rejoiner.rejoin(second, false);
  await client.activity.complete(taskToken, 'done');
  expect(await found('activityTaskCompletedEventAttributes')).toHaveLength(1);
});

test('it is failed as lost once that job is over', async () => {
  const { rejoiner, second, found } = await offeredEarly();
  rejoiner.forget(second);
  await expect
    .poll(() => found('activityTaskFailedEventAttributes'))
    .toMatchObject([{ failure: { applicationFailureInfo: { type: WORK_FAILURES.lost } } }]);
});
