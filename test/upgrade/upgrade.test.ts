import { beforeAll, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { keeperId, taskQueue } from '../../src/protocol/names.js';
import { FORMAT } from '../../src/protocol/release.js';
import { day } from '../client/stage.js';
import { releasedBuild } from './builds.js';
import { runOf, upgradeStage } from './stage.js';
import { LONG } from '../support/long.js';

let first;
beforeAll(async () => void (first = await releasedBuild(1)), 600_000);

async function halfDone(expect) {
  const stage = await upgradeStage(expect, first, packagePath());
  const worker = await stage.old.worker();
  await stage.leaveWorkHalfDone();
  return { ...stage, worker };
}

test.concurrent('new workers finish all that release 1 left half done', async ({ expect }) => {
  const stage = await halfDone(expect);
  const { client } = stage.current;
  await stage.worker.kill('SIGTERM');
  await stage.sendOldRequests();

  const worker = await stage.current.worker();
  await expect.poll(stage.openReleases).toEqual([FORMAT]);
  await stage.markRemoteTask();
  await stage.finishAndCheck();
  expect(worker.output.all).not.toMatch(/error|fail/i);

  const { dags } = await client.deploy(stage.project.dags);
  expect(dags.flatMap(({ runsDue }) => runsDue || [])).toEqual([]);
  const { action } = await stage.temporal.schedule.getHandle('ended').describe();
  expect(action.args).toMatchObject([{ release: FORMAT }]);

  // Release 1 did not record which tasks used their keys, so its runs are left for a person.
  await client.trigger('running', { date: day(1) });
  await expect.poll(() => client.stale('waiting')).toMatchObject([{ rerun: 0, flagged: 'format_1' }]);
  await client.rerun('waiting', undefined, { stale: true });
  const repaired = await client.wait('waiting', day(1));
  expect([repaired.state, repaired.stale, repaired.tasks.first.attempts, repaired.tasks.last.attempts]).toEqual([
    'success',
    undefined,
    1,
    2,
  ]);
});

test.concurrent('so they do after serving side by side with old ones', async ({ expect }) => {
  const stage = await halfDone(expect);
  const { client } = stage.current;
  await stage.worker.kill();
  // An old client gives up if an old worker cannot answer for a keeper that has moved on.
  await stage.sendOldRequests();
  const [, other] = await Promise.all([stage.current.worker(), stage.old.worker()]);

  // This revives its keeper on today's code, whose workflows and activities the old worker must leave alone.
  // A trigger would run the date again, if the old keeper had already begun it.
  await client.backfill('ended', { from: day(4), to: day(4) });
  await stage.untilUngatedRunsEnd();
  await other.kill();
  await stage.markRemoteTask();
  await stage.finishAndCheck();
  await expect.poll(stage.openReleases).toEqual([FORMAT]);
});

test.concurrent(
  'so they do when the first of them is killed in the middle of a handover',
  LONG,
  async ({ expect, onTestFinished }) => {
    const stage = await halfDone(expect);
    const { temporal, project } = stage;
    await stage.worker.kill();
    await stage.sendOldRequests();
    // A handover waits for the run's tasks to stop, so the test takes one and keeps it going.
    const queue = { namespace: 'default', taskQueue: { name: taskQueue(project.name, 'remote') } };
    const { taskToken } = await temporal.withDeadline(Date.now() + 60_000, () =>
      temporal.workflowService.pollActivityTaskQueue(queue),
    );
    const heart = setInterval(() => temporal.activity.heartbeat(taskToken).catch(() => {}), 1000);
    onTestFinished(() => clearInterval(heart));

    const worker = await stage.current.worker();
    await expect.poll(() => stage.history(runOf('marked'))).toMatch(/markerRecorded/);
    await stage.untilUngatedRunsEnd();
    await stage.markRemoteTask();
    await expect
      .poll(() => stage.history(runOf('marked')))
      .toMatch(/markerRecorded.*"signalName": ?"orders".*workflowTaskCompleted/s);
    await worker.kill();
    await temporal.activity.reportCancellation(taskToken);

    await stage.current.worker();
    await stage.finishAndCheck();
  },
);

test.concurrent('a request waits for a new worker to get its turn beside an old one', LONG, async ({ expect }) => {
  const { old, current, project, temporal } = await upgradeStage(expect, first, packagePath());
  const worker = await old.worker();
  await current.client.deploy(project.dags);
  // From its third attempt at a workflow task, Temporal refuses queries at once.
  const pending = async () => (await temporal.workflow.getHandle(keeperId('ended')).describe()).raw.pendingWorkflowTask;
  await expect.poll(async () => (await pending())?.attempt).toBeGreaterThan(2);
  await expect(current.client.trigger('ended', { date: day(1) })).rejects.toThrow(
    /until a worker is upgraded.* is kept/,
  );

  await current.worker();
  await worker.kill();
  await current.client.trigger('ended', { date: day(3) });
  const states = async () => (await current.client.runs({ dagId: 'ended' })).map(({ state }) => state);
  await expect.poll(states).toEqual(['success', 'success']);
});
