import { setTimeout as sleep } from 'node:timers/promises';
import { describe, test } from 'vitest';
import { startProxy } from '../../bench/proxy.js';
import { LATE_MS } from '../../src/core/run/rejoin.js';
import { HEARTBEAT_TIMEOUT_MS } from '../../src/protocol/work.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testServer } from '../support/server.js';
import { comeThroughOutage, GATED } from './outage.js';
import { projectOf } from './runs.js';

const server = await testServer();

async function workerBehindProxy(project, args: string[] = []) {
  const proxy = await startProxy(server.address);
  cleanUpLater(() => proxy.close());
  return { ...proxy, pid: (await project.worker(args, { TEMPORAL_ADDRESS: proxy.address })).pid };
}

const pendingIn = async (run) => (await run.handle.describe()).raw.pendingActivities;

describe.concurrent('an outage', () => {
  test('of the server loses no running task and no result, and starts nothing again', async ({ expect }) => {
    await comeThroughOutage(expect, { workMs: 1500, outageMs: HEARTBEAT_TIMEOUT_MS + 2000 });
  });

  test('of one worker moves its task to another, if its queue has another', async ({ expect }) => {
    const project = await projectOf(
      server,
      `${GATED}
      export default [
        dag({ id: 'lone', tasks: [gated('lone', 'go', { queue: 'lone' })] }),
        dag({ id: 'replaced', tasks: [gated('replaced', 'end', { queue: 'shared' })] }),
      ];`,
    );
    const [cutOff] = await Promise.all([
      workerBehindProxy(project, ['--queue', 'lone', '--queue', 'shared', '--concurrency', '2']),
      project.worker(),
    ]);
    const [lone, replaced] = await Promise.all([project.begin('lone'), project.begin('replaced')]);
    await expect.poll(() => project.records()).toHaveLength(2);
    cutOff.cut();
    project.open('go');
    const other = await project.worker(['--queue', 'shared']);

    // Where there is another worker, the task starts again, and the old attempt stops once its worker is back.
    await expect
      .poll(() => project.recordsOf('replaced'))
      .toMatchObject([{ worker: cutOff.pid }, { worker: other.pid }]);
    await expect.poll(() => pendingIn(lone)).toMatchObject([{ activityId: '1-probe' }]);
    cutOff.mend();
    await expect
      .poll(() => project.recordsOf('replaced ended'))
      .toMatchObject([{ pid: project.recordsOf('replaced')[0].pid }]);
    project.open('end');
    expect((await replaced.report()).tasks.replaced).toMatchObject({ state: 'success', attempts: 1 });
    expect((await lone.report()).tasks.lone).toMatchObject({ state: 'success', output: 'lone' });
    expect(project.recordsOf('lone')).toHaveLength(1);
  });

  test('keeps a cancel or termination from a task only until it is over, and a teardown waits for that task', async ({
    expect,
  }) => {
    const project = await projectOf(
      server,
      `${GATED}
      const clean = task({ id: 'clean', after: [gated('work', 'never')], teardown: true, run: () => record({ task: 'clean' }) });
      export default [dag({ id: 'cancelled', tasks: [clean] }), dag({ id: 'ended', tasks: [gated('other', 'never')] })];`,
    );
    const worker = await workerBehindProxy(project);
    const [cancelled, ended] = await Promise.all([project.begin('cancelled'), project.begin('ended')]);
    await expect.poll(() => project.records()).toHaveLength(2);
    await expect.poll(() => pendingIn(cancelled)).toMatchObject([{ heartbeatDetails: expect.anything() }]);
    worker.cut();
    await Promise.all([cancelled.handle.cancel(), ended.handle.terminate()]);
    await expect.poll(() => pendingIn(cancelled)).toEqual([]);
    // A run that hears of the timeout this late takes it for an outage, and gives the worker time to connect.
    await sleep(LATE_MS + 500);
    expect(project.records()).toHaveLength(2);
    worker.mend();

    expect((await cancelled.report()).tasks).toMatchObject({
      work: { state: 'cancelled' },
      clean: { state: 'success' },
    });
    await expect.poll(() => project.recordsOf('other ended')).toHaveLength(1);
    const own = project.records().filter(({ task }) => !task.startsWith('other'));
    expect(own.map(({ task }) => task)).toEqual(['work', 'work ended', 'clean']);
  });
});
