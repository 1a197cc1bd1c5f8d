import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { workflowFolder } from '../../src/store/keys.js';
import { testServer } from '../support/server.js';
import { storeOf } from '../support/temporal.js';
import { day, stage } from './stage.js';
import { LONG } from '../support/long.js';

const server = await testServer();
const { project, client, ran, deploy } = await stage(
  server,
  `const big = step('big', {}, ({ log, metric, rerun }) => (log('made it'), metric('rows', 7), String(rerun).repeat(300_000)));
  const size = step('size', { inputs: { big } }, ({ inputs, rerun, reason }) => {
    if (!rerun) throw new Error('no');
    return [inputs.big.length, inputs.big[0], reason];
  });
  export default [
    dag({ id: 'old', ...january, tasks: [size] }),
    dag({ id: 'ended', ...january, tasks: [step('b', { after: [step('a', {}, () => 1)] }, ({ rerun }) => rerun || gate('never'))] }),
    dag({ id: 'cursor', ...january, tasks: [step('add', { inputs: { last: t.previous(z.number()) } }, ({ inputs }) => (inputs.last ?? 0) + 1)] }),
    dag({ id: 'away', ...january, tasks: [step('a', {}, () => 1)] }),
  ];`,
);
await deploy();
await project.worker();
const { ownLocation } = await storeOf(project);
const folderOf = (runId, kind) => join(ownLocation, workflowFolder(runId, kind));

/** Does to every pass of a run what Temporal's retention does. */
async function expire(expect, dagId, date) {
  const { runId } = await client.wait(dagId, date);
  const list = async () =>
    JSON.parse(await server.temporal('workflow', 'list', '--query', `WorkflowId = "${runId}"`, '-o', 'json'));
  await expect.poll(async () => (await list()).length).toBeGreaterThan(0);
  for (const { execution } of await list())
    await server.temporal('workflow', 'delete', '--workflow-id', runId, '--run-id', execution.runId);
  await expect.poll(() => client.status(dagId, date, { detail: 'brief' })).toMatchObject({ expired: true });
}

describe("past Temporal's retention", () => {
  test('a run can be read, pruned and rerun in part', async ({ expect }) => {
    await client.trigger('old', { date: day(1) });
    const before = await client.wait('old', day(1));
    await expire(expect, 'old', day(1));

    expect(await client.status('old', day(1))).toEqual({ ...before, expired: true });
    expect(await client.runs({ dagId: 'old' })).toMatchObject([
      { startedAt: before.startedAt, version: before.version },
    ]);
    expect(await client.grid('old')).toMatchObject([{ tasks: { big: 'success', size: 'failed' } }]);
    expect(await client.task('old', day(1), 'big')).toMatchObject({ metrics: { rows: 7 } });
    expect((await client.why('old', day(1), 'size')).message).toContain('no');
    let log = '';
    for await (const text of client.logs('old', day(1), 'big')) log += text;
    expect(log).toContain('made it');

    expect((await client.pruneStore({ olderThan: '1ms' })).removed).toBeGreaterThan(0);
    expect((await client.rerun('old', day(1), { failed: true })).runs).toMatchObject([{ tasks: ['size'] }]);
    expect((await client.wait('old', day(1))).tasks.size.output).toEqual([300_000, '0', 'rerun']);
    expect(ran('old', 'big')).toHaveLength(1);
    expect(await client.status('old', day(1), { rerun: 0 })).toMatchObject({ state: 'failed' });

    // Pruning takes earlier passes, with the outputs that only they name.
    await client.rerun('old', day(1));
    await expire(expect, 'old', day(1));
    expect(readdirSync(folderOf(before.runId, 'outputs'))).toHaveLength(2);
    await client.pruneStore({ olderThan: '1ms' });
    expect(readdirSync(folderOf(before.runId, 'outputs'))).toHaveLength(1);
    expect((await client.status('old', day(1))).tasks.big.output).toBe('2'.repeat(300_000));
    expect(readdirSync(join(ownLocation, 'dags/old/plans'))).toHaveLength(1);
  });

  test.concurrent(
    'a terminated run is kept too, and no earlier pass stands in for a lost record',
    LONG,
    async ({ expect }) => {
      await client.trigger('ended', { date: day(1) });
      await expect.poll(() => ran('ended', 'b')).toHaveLength(1);
      const { runId } = await client.status('ended', day(1));
      await server.temporal('workflow', 'terminate', '--workflow-id', runId);
      await expect.poll(() => readdirSync(folderOf(runId, 'summaries'))).toEqual(['0']);
      await expire(expect, 'ended', day(1));
      await client.rerun('ended', day(1), { failed: true });
      await expire(expect, 'ended', day(1));
      expect(ran('ended', 'a')).toHaveLength(1);

      for (const kind of ['records', 'summaries']) rmSync(join(folderOf(runId, kind), '1'));
      expect((await client.status('ended', day(1))).tasks).toEqual({});
      await expect(client.rerun('ended', day(1), { tasks: ['b'] })).rejects.toThrow(`tempodag rerun ended "${day(1)}"`);
    },
  );

  test.concurrent('previous() reads a kept record, and fails where there is none', async ({ expect }) => {
    await client.trigger('cursor', { date: day(1) });
    await expire(expect, 'cursor', day(1));
    await client.trigger('cursor', { date: day(3) });
    expect((await client.wait('cursor', day(3))).tasks.add.output).toBe(2);

    rmSync(folderOf(`cursor/${day(1)}T00:00:00.000Z`, 'records'), { recursive: true });
    await client.trigger('cursor', { date: day(2) });
    expect((await client.wait('cursor', day(2))).tasks.add.error).toMatch(/output of "add" at 2024-01-01, and neither/);
  });

  test.concurrent('a run closes while the store refuses its record, which is kept later', async ({ expect }) => {
    const records = folderOf(`away/${day(1)}T00:00:00.000Z`, 'records');
    mkdirSync(join(records, '..'), { recursive: true });
    writeFileSync(records, 'A file is in the way of this folder.');
    await client.trigger('away', { date: day(1) });
    const { state, runId } = await client.wait('away', day(1));
    expect(state).toBe('success');
    rmSync(records);
    await expect.poll(() => readdirSync(folderOf(runId, 'summaries'))).toEqual(['0']);
  });
});
