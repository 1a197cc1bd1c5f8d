// A real server, behind a proxy that refuses chosen calls.
import { expect, test } from 'vitest';
import { GRPC } from '../../src/temporal/failures.js';
import { refusingProxy } from '../support/refusing-proxy.js';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';

const server = await testServer();
const proxy = await refusingProxy(server.address);
const { project, client, deploy, days } = await stage(
  { ...server, address: proxy.address },
  `export default dag({ id: 'daily', ...january, tasks: [step('work', {}, () => 7)] });`,
);
await Promise.all([project.worker(), deploy()]);

test('a Schedule whose description comes too late is asked again', async () => {
  const refusal = proxy.refuse('DescribeSchedule', GRPC.deadlineExceeded, 3);
  expect(await client.dag('daily')).toMatchObject({ dagId: 'daily', paused: false });
  expect(refusal.left).toBe(0);
});

test('a run that is refused its start once is started once', async () => {
  const refusal = proxy.refuse('StartWorkflowExecution', GRPC.invalidArgument, 1);
  await client.trigger('daily', { date: day(1) });
  expect(await client.wait('daily', day(1))).toMatchObject({ state: 'success' });
  expect(refusal.left).toBe(0);
  expect(days('daily')).toEqual([day(1)]);
});
