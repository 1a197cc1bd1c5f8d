// A real server, behind a proxy that refuses a task's result.
import { expect, test } from 'vitest';
import { GRPC } from '../../src/temporal/failures.js';
import { refusingProxy } from '../support/refusing-proxy.js';
import { testServer } from '../support/server.js';
import { projectOf } from './runs.js';

const server = await testServer();
const proxy = await refusingProxy(server.address);
const project = await projectOf(
  server,
  `const dagOf = (id) => dag({ id, tasks: [task({ id: 'work', run: () => (record({ task: id }), 7) })] });
  export default [dagOf('once'), dagOf('always')];`,
);
await project.worker([], { TEMPORAL_ADDRESS: proxy.address });

test('a result that is refused once is sent again, and its task is not repeated', async () => {
  const refusal = proxy.refuse('RespondActivityTaskCompleted', GRPC.invalidArgument, 1);
  const { tasks } = await (await project.begin('once')).report();
  expect(tasks.work).toMatchObject({ state: 'success', attempts: 1, output: 7 });
  expect(refusal.left).toBe(0);
  expect(project.recordsOf('once')).toHaveLength(1);
});

test('a result that is always refused fails its task, with the cause', async () => {
  proxy.refuse('RespondActivityTaskCompleted', GRPC.invalidArgument, Infinity);
  const { tasks } = await (await project.begin('always')).report();
  expect(tasks.work).toMatchObject({ state: 'failed', attempts: 1, error: expect.stringContaining('Refused') });
  expect(project.recordsOf('always')).toHaveLength(1);
});
