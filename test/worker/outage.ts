// An outage of the server under running tasks, for a short test and a long one.
import { setTimeout as sleep } from 'node:timers/promises';
import { startProxy } from '../../bench/proxy.js';
import { reportRun } from '../../src/client/read/run-detail.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testServer } from '../support/server.js';
import { projectOf } from './runs.js';

export const GATED = `const gated = (id, name, more) => task({ id, ...more, async run({ signal }) {
  record({ task: id, worker: process.ppid });
  await gate(name, signal).finally(() => record({ task: id + ' ended' }));
  return id;
} });`;

const SOURCE = `${GATED}
const lasting = [gated('shared', 'after'), gated('isolated', 'after', { isolate: true, queue: 'far' })];
const ending = gated('ending', 'during');
const failing = task({ id: 'failing', async run() {
  record({ task: 'failing' });
  await gate('during');
  throw new Error('No such table.');
} });
const batch = task({ id: 'batch', inputs: { n: each([0, 1, 2]) }, batch: 3, async run({ index }) {
  record({ task: 'batch ' + index });
  if (index === 1) await gate('during');
  return index;
} });
const last = task({ id: 'last', inputs: { ending, batch }, after: lasting, run: ({ inputs }) => inputs });
export default [
  dag({ id: 'etl', tasks: [last, failing] }),
  dag({ id: 'late', tasks: [gated('late', 'during', { queue: 'near' })] }),
];`;

export async function comeThroughOutage(expect, { workMs, outageMs }: { workMs: number; outageMs: number }) {
  const server = await testServer();
  const project = await projectOf(server, SOURCE);
  const proxy = await startProxy(server.address);
  cleanUpLater(() => proxy.close());
  const worker = (...args: string[]) => project.worker(args, { TEMPORAL_ADDRESS: proxy.address });
  const [, far] = await Promise.all([
    worker('--queue', 'default', '--queue', 'near'),
    worker('--queue', 'far', '--drain', '1h'),
  ]);
  const run = await project.begin('etl');
  const names = () => project.records().map(({ task }) => task);
  await expect.poll(names).toHaveLength(6);
  await sleep(workMs);
  // One worker is draining, and one task is too young to have had a heartbeat. Its run cannot tell an outage from a dead
  // worker, and would wait only 2 seconds. On a queue of its own, it asks that queue's worker.
  const drained = far.kill('SIGTERM');
  const late = await project.begin('late');
  await expect.poll(names).toContain('late');

  await server.kill();
  project.open('during');
  await sleep(outageMs);
  expect(names()).toContain('ending ended');
  // A server that restarts takes a heartbeat which comes before its overdue timer, and nothing would be rejoined.
  proxy.cut();
  await server.restart();
  const pending = async () => (await run.handle.describe()).raw.pendingActivities;
  await expect.poll(pending).toEqual([]);
  proxy.mend();
  await expect.poll(pending).toMatchObject(
    Array(2).fill({
      lastHeartbeatTime: expect.anything(),
      activityOptions: { taskQueue: { name: expect.stringContaining('/:worker/') } },
    }),
  );
  const { state, startedAt } = (await reportRun(project.context, run.handle.workflowId, {})).tasks.shared;
  expect(state).toBe('running');
  expect(Date.parse(startedAt)).toBeLessThanOrEqual(project.recordsOf('shared')[0].at);
  project.open('after');

  expect((await run.report()).tasks).toMatchObject({
    shared: { state: 'success', attempts: 1, output: 'shared' },
    isolated: { state: 'success', attempts: 1, output: 'isolated' },
    failing: { state: 'failed', attempts: 1, error: expect.stringContaining('No such table.') },
    last: { output: { ending: 'ending', batch: [0, 1, 2] } },
  });
  expect((await late.report()).tasks.late).toMatchObject({ state: 'success', output: 'late' });
  expect(names().toSorted()).toEqual([...new Set(names())].sort());
  await drained;
}
