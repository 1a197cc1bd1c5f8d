import { randomBytes } from 'node:crypto';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { DateTime } from 'luxon';
import { describe, test } from 'vitest';
import { connect } from '../../src/client/index.js';
import { workflowFolder } from '../../src/store/keys.js';
import { testServer } from '../support/server.js';
import { storeOf, temporalOf } from '../support/temporal.js';
import { day, stage } from './stage.js';
import { LONG } from '../support/long.js';

const server = await testServer();
const range = (from, to) => ({ from: day(from), to: day(to) });
const describeKeeper = async (on, dagId) =>
  JSON.parse(await on.temporal('workflow', 'describe', '-w', `${dagId}/keeper`, '-o', 'json')).workflowExecutionInfo;

describe.concurrent('a DAG outlives', () => {
  test('two killed workers and a killed server during a catchup, running each date once', async ({ expect }) => {
    const own = await testServer();
    const start = DateTime.now().setZone('Asia/Kolkata').minus({ days: 200 }).toISODate();
    const { project, client, ran, deploy } = await stage(
      own,
      `export default dag({ id: 'years', schedule: '0 2 * * *', timezone: 'Asia/Kolkata', start: '${start}',
        catchup: true, tasks: [step('a')] });`,
    );
    const [{ runsDue }] = await deploy();
    let worker = await project.worker();
    for (const count of [30, 80]) {
      await expect.poll(() => ran('years').length).toBeGreaterThan(count);
      await worker.kill();
      worker = await project.worker();
    }
    await expect.poll(() => ran('years').length).toBeGreaterThan(140);
    await own.restart();
    await expect.poll(() => client.gaps('years')).toEqual([]);

    // An attempt whose worker died may repeat, but no date has a second pass.
    expect(new Set(ran('years').map(({ rerun }) => rerun))).toEqual(new Set([0]));
    const query = `WorkflowType = 'tempodagRun' AND WorkflowId <= 'years/${new Date(Date.now() - 86_400_000).toISOString()}'`;
    await expect
      .poll(async () => await own.temporal('workflow', 'count', '--query', query))
      .toContain(`Total: ${runsDue}\n`);
    const keeper = await describeKeeper(own, 'years');
    expect(keeper.firstRunId).not.toBe(keeper.execution.runId);
    expect(Number(keeper.historyLength)).toBeLessThan(1000);
  });

  test("Temporal's retention, and a keeper that is terminated or cancelled", async ({ expect }) => {
    const { project, client, days, states, deploy } = await stage(
      server,
      `const a = step('a', {}, ({ logicalDate, rerun }) => { if (logicalDate.day === 2 && !rerun) throw new Error('no'); });
      export default [
        dag({ id: 'kept', ...january, end: '2024-01-03', catchup: true, maxActiveRuns: 1, tasks: [a, step('b')] }),
        dag({ id: 'reader', ...january, tasks: [t.waitFor({ dag: 'kept', task: 'b' })] }),
      ];`,
    );
    await deploy();
    const worker = await project.worker();
    await expect.poll(() => states('kept')).toEqual(['success', 'failed', 'success']);
    for (const { runId, logicalDate } of await client.runs({ dagId: 'kept' })) {
      await client.wait('kept', logicalDate);
      await server.temporal('workflow', 'delete', '--workflow-id', runId);
    }
    const expired = async () => (await client.runs({ dagId: 'kept' })).map((run) => run.expired);
    await expect.poll(expired).toEqual([true, true, true]);
    await server.temporal('workflow', 'cancel', '--workflow-id', 'kept/keeper');
    await expect.poll(async () => (await describeKeeper(server, 'kept')).status).toContain('CANCELED');

    expect(await client.status('kept', day(2))).toMatchObject({ state: 'failed', expired: true });
    expect(await client.gaps('kept')).toEqual([{ start: `${day(2)}T00:00:00.000Z`, end: `${day(3)}T00:00:00.000Z` }]);
    expect((await client.rerun('kept', day(2), { failed: true, dryRun: true })).runs).toMatchObject([{ tasks: ['a'] }]);
    await client.trigger('reader', { date: day(2) });
    expect((await client.wait('reader', day(2))).state).toBe('success');

    // The keeper is terminated with a request that no worker has handled.
    await worker.kill('SIGTERM');
    const { id } = await client.backfill('kept', { ...range(1, 3), reprocess: 'failed' });
    await server.temporal('workflow', 'terminate', '--workflow-id', 'kept/keeper');
    await project.worker();
    expect(await client.waitForBackfill('kept', id)).toMatchObject({ total: 1, succeeded: 1 });
    expect(days('kept', 'a')).toEqual([1, 2, 3, 2].map(day));
    expect(await client.status('kept', day(2))).toMatchObject({ state: 'success', rerun: 1, kind: 'scheduled' });
  });

  test('a ledger that has moved to the store, and the pruning of its earlier copies', LONG, async ({ expect }) => {
    const { project, client, states, deploy } = await stage(
      server,
      `const inputs = { given: t.params(z.object({ noise: z.string() })) };
      export default dag({ id: 'heavy', maxActiveRuns: 1, tasks: [step('a', { inputs }, () => gate('heavy'))] });`,
    );
    await deploy();
    await project.worker();
    for (const date of [1, 2, 3, 4].map(day)) {
      await client.trigger('heavy', { date, params: { noise: randomBytes(180_000).toString('base64') } });
    }
    await expect.poll(() => states('heavy')).toEqual(['running', 'queued', 'queued', 'queued']);
    await server.temporal('workflow', 'terminate', '--workflow-id', 'heavy/keeper');
    const folder = join((await storeOf(project)).ownLocation, workflowFolder('heavy/keeper', 'payloads'));
    for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);

    expect(await states('heavy')).toEqual(['running', 'queued', 'queued', 'queued']);
    expect((await client.pruneStore({ olderThan: '1s' })).removed).toBeGreaterThan(0);
    project.open('heavy');
    await expect.poll(() => states('heavy')).toEqual(Array(4).fill('success'));
  });

  test('edits: a fix is used by a rerun, and a moved schedule leaves old runs as they were', async ({ expect }) => {
    const source = (hour, last) =>
      `export default dag({ id: 'edited', ...january, schedule: '0 ${hour} * * *',
        tasks: [step('last', { after: [step('first')] }, () => { ${last} })] });`;
    const { project, client, ran, edit, deploy } = await stage(server, source(4, 'throw new Error("bug")'));
    const [created] = await deploy();
    const worker = await project.worker();
    await client.trigger('edited', { date: day(2) });
    expect(await client.wait('edited', day(2))).toMatchObject({ state: 'failed', version: created.version });

    edit(source(2, 'return "fixed"'));
    expect(await deploy({ dryRun: true })).toMatchObject([
      { action: 'updated', changes: ['schedule: 0 4 * * * -> 0 2 * * *'] },
    ]);
    expect((await client.dag('edited')).version).toBe(created.version);
    const [{ version }] = await deploy();
    await worker.kill('SIGTERM');
    await project.worker();
    await client.rerun('edited', day(2), { tasks: ['last'] });
    const interval = { start: `${day(2)}T04:00:00.000Z`, end: `${day(3)}T04:00:00.000Z` };
    expect(await client.wait('edited', day(2))).toMatchObject({
      version,
      interval,
      tasks: { last: { output: 'fixed' } },
    });
    expect(ran('edited', 'first')).toHaveLength(1);
    expect(await client.runs({ dagId: 'edited' })).toHaveLength(1);
  });

  test('the DAG that it waits for, if that is deleted and deployed again', LONG, async ({ expect }) => {
    const { project, client, deploy } = await stage(
      server,
      `export default [
        dag({ id: 'reborn', ...january, tasks: [step('a')] }),
        dag({ id: 'patient', ...january, tasks: [t.waitFor({ dag: 'reborn', task: 'a' })] }),
      ];`,
    );
    const [temporal] = await Promise.all([temporalOf(project), deploy(), project.worker()]);
    await client.trigger('patient', { date: day(1) });
    await expect.poll(async () => (await temporal.ledger('reborn')).watches).toHaveLength(1);
    await client.delete('reborn');
    await deploy();
    await client.trigger('reborn', { date: day(1) });
    expect((await client.wait('patient', day(1))).state).toBe('success');
  });

  test('a delete that is cut short, which a second one finishes', LONG, async ({ expect }) => {
    const { project, client, deploy } = await stage(
      server,
      `export default dag({ id: 'doomed', ...january, tasks: [t.approval({ id: 'gate' })] });`,
    );
    await Promise.all([deploy(), project.worker()]);
    const { runId } = await client.trigger('doomed', { date: day(1) });
    await expect.poll(async () => (await client.status('doomed', day(1))).tasks.gate?.state).toBe('waiting');
    await server.temporal('schedule', 'delete', '--schedule-id', 'doomed');
    await server.temporal('workflow', 'terminate', '--workflow-id', 'doomed/keeper');

    await client.delete('doomed');
    expect(JSON.stringify(await server.temporal('workflow', 'describe', '--workflow-id', runId))).toMatch(
      /CANCELED|TERMINATED/,
    );
    await expect(client.delete('doomed')).rejects.toMatchObject({ code: 'not_found' });
  });

  test('having no worker: deploys repeat, reads answer, and requests wait', async ({ expect }) => {
    const source = `export const idle = dag({ id: 'idle', ...january, end: '2024-01-03', catchup: true, tasks: [step('a')] });`;
    const spare = `export const spare = dag({ id: 'spare', tasks: [step('a')] });`;
    const { project, client, days, states, edit, deploy } = await stage(server, source + spare);
    expect(await deploy()).toMatchObject([
      { action: 'created', runsDue: 3 },
      { action: 'created', runsDue: 0 },
    ]);
    expect((await deploy()).map(({ action }) => action)).toEqual(['unchanged', 'unchanged']);

    expect(await client.gaps('idle')).toHaveLength(3);
    expect(await client.gaps('idle', { from: day(2) })).toHaveLength(2);
    expect((await client.why('idle', day(1))).cause).toBe('no_worker');
    expect((await client.dags()).find(({ dagId }) => dagId === 'idle').nextRun.logicalDate).toContain(day(1));
    const { logicalDate } = await client.trigger('spare');
    expect((await client.status('spare', logicalDate)).state).toBe('queued');
    const { id } = await client.backfill('idle', { from: day(1), to: day(3) });
    expect(await client.backfills('idle')).toMatchObject([{ id, queued: 3 }]);
    await client.cancelBackfill('idle', id);
    await project.worker();
    expect((await client.wait('spare', logicalDate)).state).toBe('success');
    expect(await client.waitForBackfill('idle', id)).toMatchObject({ state: 'cancelled', cancelled: 3 });
    await expect.poll(() => states('idle')).toEqual(['success', 'success', 'success']);

    // Once a keeper has taken a deploy up, the same one sends it nothing.
    const { histories } = await temporalOf(project);
    const signals = async () =>
      (await histories('idle/keeper'))
        .flat()
        .filter((event) => event.workflowExecutionSignaledEventAttributes?.signalName === 'request').length;
    const sent = await signals();
    await deploy();
    expect(await signals()).toBe(sent);

    const other = await connect({ ...project.clientOptions, project: 'other' });
    const { dags, faults } = await other.deploy(project.dags, { prune: true });
    expect([dags, faults.map(({ dagId }) => dagId)]).toEqual([[], ['idle', 'spare']]);
    await expect(other.delete('idle')).rejects.toThrow('belongs to the project');
    await other.close();

    edit(spare);
    expect(await deploy({ prune: true })).toMatchObject([{ dagId: 'spare' }, { dagId: 'idle', action: 'pruned' }]);
    await client.delete('idle');
    await expect(client.dag('idle')).rejects.toMatchObject({ code: 'not_found' });
    edit(source + spare);
    await deploy();
    await expect.poll(() => days('idle').length).toBe(6);
  });
});
