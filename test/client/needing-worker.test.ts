import { expect, test } from 'vitest';
import { needingWorker } from '../../src/client/needing-worker.js';
import { openContext } from '../../src/temporal/connect.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';

const context = await openContext(testProject({ server: await testServer() }).clientOptions);
cleanUpLater(() => context.close());
const { temporal } = context;

/** A workflow that nothing runs, so that each query of it goes unanswered. */
async function unserved(name: string) {
  const handle = await temporal.workflow.start('idle', { workflowId: name, taskQueue: name });
  return { execution: await handle.describe(), query: () => handle.query('anything') };
}

test.concurrent('with nothing polling, a call fails after one try, and says to start a worker', async () => {
  const { execution, query } = await unserved('deserted');
  let tries = 0;
  const answer = needingWorker(temporal, execution, () => (tries++, query()));
  await expect(answer).rejects.toMatchObject({ code: 'no_worker', message: expect.stringContaining('Start one') });
  expect(tries).toBe(1);
});

test.concurrent('a worker that polls, and is too busy to answer in time, is asked again', async () => {
  const { execution, query } = await unserved('busy');
  const poll = { namespace: 'default', taskQueue: { name: 'busy' }, identity: 'slow' };
  let tries = 0;
  const answer = await needingWorker(temporal, execution, async () => {
    if (++tries > 1) return 'answered';
    await temporal.withDeadline(Date.now() + 60_000, () => temporal.workflowService.pollWorkflowTaskQueue(poll));
    return query();
  });
  expect(answer).toBe('answered');
});
