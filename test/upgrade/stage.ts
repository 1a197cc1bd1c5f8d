// One project, served first by one release and then by another.
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { keeperId, runId } from '../../src/protocol/names.js';
import { releaseIn } from '../../src/protocol/release.js';
import { openContext } from '../../src/temporal/connect.js';
import { day } from '../client/stage.js';
import { cleanUpLater } from '../support/cleanup.js';
import { startProcess } from '../support/process.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';
import { DAG_FILE } from './dags.js';

export const runOf = (dagId, number = 1) => runId(dagId, Date.parse(day(number)));

/** `from` and `to` are the folders of two builds. */
export async function upgradeStage(expect, from: string, to: string) {
  const server = await testServer();
  const project = testProject({ server, files: { 'dags/all.ts': DAG_FILE } });
  const context = await openContext(project.clientOptions, project.dir);
  cleanUpLater(() => context.close());
  const { workflow } = context.temporal;

  async function release(root) {
    const client = await (await import(join(root, 'dist/src/client/index.js'))).connect(project.clientOptions);
    cleanUpLater(() => client.close());
    async function worker() {
      const options = { cwd: project.dir, env: { TEMPORAL_ADDRESS: server.address } };
      const started = startProcess(process.execPath, [join(root, 'dist/src/cli/main.js'), 'worker'], options);
      await started.waitFor(/^ready/m);
      return started;
    }
    return { client, worker };
  }
  const [old, current] = await Promise.all([release(from), release(to)]);

  const ran = (dag, task) => project.records().filter((record) => record.dag === dag && record.task === task);
  const reaches = (client, dagId, task, state) =>
    expect.poll(async () => (await client.task(dagId, day(1), task)).state).toBe(state);
  const states = async (client, dagId) => (await client.runs({ dagId })).map(({ state }) => state);

  /** All that a client says of the runs that ended before the upgrade. */
  async function endedRuns(client) {
    const runs = [
      ['ended', 1],
      ['ended', 3],
      ['terminated', 1],
      ['backfilled', 1],
    ];
    const read = async ([dagId, number]) => ({
      report: await client.status(dagId, day(number)),
      log: await text(client.logs(dagId, day(number), 'first')),
    });
    return { runs: await Promise.all(runs.map(read)), failed: await client.status('ended', day(2), { rerun: 0 }) };
  }
  let before;

  return {
    old,
    current,
    project,
    temporal: context.temporal,
    history: async (workflowId) => historyToJSON(await workflow.getHandle(workflowId).fetchHistory()),

    /** The releases that the open runs, keepers, pools and assets are on. */
    async openReleases() {
      const releases = new Set();
      for await (const { memo } of workflow.list({ query: 'ExecutionStatus = "Running"' }))
        releases.add(releaseIn(memo));
      return [...releases].sort();
    },

    /** Needs an old worker. */
    async leaveWorkHalfDone() {
      const { client } = old;
      expect((await client.deploy(project.dags)).faults).toEqual([]);
      await client.pause('paused');
      const open = ['running', 'marked', 'retrying', 'sensing', 'approving', 'waiting', 'mapping', 'pooled'];
      for (const dagId of [...open, 'terminated', 'producer']) await client.trigger(dagId, { date: day(1) });
      await client.trigger('pooled', { date: day(2) });
      await client.backfill('ended', { from: day(1), to: day(3) });
      await client.backfill('backfilled', { from: day(1), to: day(6) });

      await expect.poll(() => states(client, 'ended')).toEqual(['success', 'failed', 'success']);
      await expect.poll(() => ran('backfilled', 'slow').length).toBe(4);
      await expect.poll(async () => (await client.pools())[0].waiting).toBe(3);
      await expect
        .poll(async () => (await client.assets()).find(({ name }) => name === 'orders').lastUpdate)
        .toBeDefined();
      await reaches(client, 'retrying', 'flaky', 'up_for_retry');
      await reaches(client, 'sensing', 'file', 'waiting');
      await reaches(client, 'waiting', 'wait', 'waiting');
      await reaches(client, 'mapping', 'map[1]', 'success');
      await reaches(client, 'approving', 'review', 'waiting');
      await reaches(client, 'marked', 'first', 'success');
      for (const dagId of ['running', 'terminated']) await reaches(client, dagId, 'slow', 'running');
      await workflow.getHandle(runOf('terminated')).terminate('by hand');
      await client.wait('terminated', day(1));
      before = await endedRuns(client);
    },

    /** They are accepted with no worker too. */
    async sendOldRequests() {
      const { client } = old;
      await Promise.all([
        client.trigger('ended', { date: day(4) }),
        client.backfill('backfilled', { from: day(7), to: day(8) }),
        client.emitAsset('refunds', { id: 'late' }),
      ]);
      await workflow.getHandle(keeperId('ended')).terminate();
    },

    /** Call it before a kill. A task that is cut off may rightly run again, which `finishAndCheck` refuses. */
    async untilUngatedRunsEnd() {
      await expect.poll(() => states(current.client, 'consumer')).toEqual(['success']);
      await expect.poll(async () => (await states(current.client, 'ended'))[3]).toBe('success');
    },

    /** Needs a new worker. */
    async finishAndCheck() {
      const { client } = current;
      await client.approve('approving', day(1), 'review');
      await client.rerun('ended', day(2), { failed: true });
      project.open('go');

      const succeeded = {
        running: 1,
        marked: 1,
        retrying: 1,
        sensing: 1,
        approving: 1,
        waiting: 1,
        mapping: 1,
        pooled: 2,
        consumer: 1,
        ended: 4,
        backfilled: 8,
      };
      for (const [dagId, count] of Object.entries(succeeded)) {
        await expect.poll(() => states(client, dagId), { message: dagId }).toEqual(Array(count).fill('success'));
      }
      expect((await client.backfills('backfilled')).map(({ state }) => state)).toEqual(['success', 'success']);
      expect((await client.task('waiting', day(1), 'last')).output).toBe(1);
      expect((await client.task('consumer', 'latest', 'read')).output).toEqual(['orders', 'refunds']);
      expect((await client.task('running', day(1), 'slow')).attempts).toBe(1);
      await expect.poll(() => project.records().filter(({ alert }) => alert)).not.toEqual([]);

      expect(await states(client, 'paused')).toEqual([]);
      await client.resume('paused');
      await expect.poll(() => states(client, 'paused')).toEqual(['success']);

      const recorded = ({ task, index }) => ['first', 'last', 'write', 'read', 'large'].includes(task) || index < 2;
      const once = project
        .records()
        .filter(recorded)
        .map(({ dag, task, date, index }) => [dag, task, date, index].join());
      expect(once.toSorted()).toEqual([...new Set(once)].sort());
      const slots = project.records().flatMap(({ slot }) => slot ?? []);
      expect(slots).toEqual(Array(4).fill(['taken', 'left']).flat());
      // Release 1 did not read the reason.
      before.runs[2].report.error = 'It was terminated in Temporal: by hand';
      expect(await endedRuns(client)).toEqual(before);
    },

    /** No worker serves its queue. */
    markRemoteTask: () => current.client.mark('marked', day(1), { tasks: ['remote'], as: 'success' }),
  };
}
