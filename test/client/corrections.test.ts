import { describe, test } from 'vitest';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';
import { LONG } from '../support/long.js';

const server = await testServer();
const iso = (number: number) => `${day(number)}T00:00:00.000Z`;

test.concurrent(
  'a corrected hour repairs its day, the windows over it and the close, though workers die',
  async ({ expect }) => {
    const { project, client, ran, deploy, states } = await stage(
      server,
      `const bounds = { start: '2024-01-01', end: '2024-01-04' };
    const load = step('load');
    const ingest = dag({ id: 'ingest', schedule: '@hourly', ...bounds, intervalsPerRun: 48, tasks: [load] });
    const sum = step('sum', { after: [t.waitFor({ id: 'hours', dag: ingest, task: load })] }, ({ rerun, signal }) => rerun && gate('go', signal));
    const model = dag({ id: 'model', schedule: '@daily', ...bounds, tasks: [sum, step('apart')] });
    const roll = step('roll', { after: [t.waitFor({ id: 'days', dag: model, lookback: '1d' })] });
    const total = step('total', { after: [t.waitFor({ id: 'windows', dag: 'window' })] });
    const publish = step('publish', { after: [t.approval({ id: 'ok', after: [total] })] });
    export default [
      ingest,
      model,
      dag({ id: 'window', schedule: '@daily', ...bounds, tasks: [roll] }),
      dag({ id: 'close', schedule: '0 0 1,5 * *', start: day1, end: day1, tasks: [publish] }),
    ];`.replaceAll('day1', `'${day(1)}'`),
    );
    await deploy();
    const worker = await project.worker();
    for (const dagId of ['ingest', 'model', 'window', 'close'])
      await client.backfill(dagId, { from: day(1), to: day(4) });
    const asked = (attempts) =>
      expect.poll(() => client.task('close', day(1), 'ok')).toMatchObject({ state: 'waiting', attempts });
    await asked(1);
    await client.approve('close', day(1), 'ok');
    await client.wait('close', day(1));

    const hour = `${day(2)} 07:00`;
    await expect
      .poll(async () => (await project.json('rerun', 'ingest', hour, '--dry-run')).downstream)
      .toEqual([
        { dagId: 'model', logicalDate: iso(2), tasks: ['hours', 'sum'] },
        { dagId: 'window', logicalDate: iso(2), tasks: ['days', 'roll'] },
        { dagId: 'window', logicalDate: iso(3), tasks: ['days', 'roll'] },
        { dagId: 'close', logicalDate: iso(1), tasks: ['windows', 'total', 'ok', 'publish'] },
      ]);
    const { downstream, flagged } = await client.rerun('ingest', hour, { dryRun: true, only: true });
    expect([downstream, flagged.map((run) => run.flagged)]).toEqual([[], ['only', 'upstream', 'upstream', 'upstream']]);

    const before = project.records().length;
    await client.rerun('ingest', hour);
    await expect.poll(() => ran('model', 'sum').length).toBe(5);
    await expect
      .poll(async () => (await client.stale()).flatMap(({ dagId }) => (/^(close|window)$/.test(dagId) ? dagId : [])))
      .toEqual(['close', 'window', 'window']);
    expect(await client.status('window', day(3))).toMatchObject({
      state: 'success',
      stale: [{ dagId: 'model', start: iso(2), end: iso(3) }],
    });
    expect(await client.why('close', day(1))).toMatchObject({
      cause: 'repair',
      message: expect.stringMatching(/read "window" from 2024-01-02/),
    });
    expect((await project.cli('stale', 'window')).stdout).toMatch(
      /window +2024-01-03 +success +model .* repairs itself/,
    );
    expect((await client.calendar('window')).map(({ stale }) => stale)).toEqual([undefined, 1, 1, undefined]);

    await worker.kill();
    project.open('go');
    await project.worker();
    await asked(2);
    await client.approve('close', day(1), 'ok');
    await client.wait('close', day(1));
    const redone = project
      .records()
      .slice(before)
      .map(({ dag, task, day }) => `${dag}.${task} ${day.slice(-1)}`);
    // The attempt that the worker died under starts again.
    expect(redone.sort()).toEqual([
      'close.publish 1',
      'close.total 1',
      'ingest.load 2',
      'model.sum 2',
      'model.sum 2',
      'window.roll 2',
      'window.roll 3',
    ]);
    for (const dagId of ['model', 'window', 'close']) await expect.poll(() => client.stale(dagId)).toEqual([]);
    expect(await states('ingest')).toEqual(['success', 'success', 'success']);
  },
);

describe('on one worker', async () => {
  const { project, client, ran, states, days } = await stage(
    server,
    `
    const given = t.params(z.object({ rate: z.number().default(1) }));
    const fetch = step('fetch', { inputs: { one: t.each(step('list', {}, ({ logicalDate }) => (logicalDate.day === 2 ? ['acme', 'b'] : ['b'])), { key: (id) => id }) } });
    const hours = { schedule: '@hourly', start: '2022-01-01', end: '2023-12-31' };
    export default [
      dag({ id: 'years', ...hours, intervalsPerRun: 744, tasks: [step('load')] }),
      dag({ id: 'days', ...hours, schedule: '@daily', tasks: [step('sum', { after: [t.waitFor({ dag: 'years', task: 'load' })] })] }),
      dag({ id: 'rated', ...january, maxActiveRuns: 1, tasks: [step('a', { inputs: { given } }, async ({ inputs, rerun, signal }) => {
        await gate('rated', signal);
        if (!rerun) throw new Error('no');
        return inputs.given.rate;
      })] }),
      dag({ id: 'items', ...january, tasks: [fetch] }),
      dag({ id: 'ranges', ...january, tasks: [step('a', {}, ({ rerun, signal }) => rerun === 1 && gate('never', signal))] }),
      dag({ id: 'cursor', ...january, onWarning: ({ text }) => record({ dag: 'cursor', task: 'alert', text }), tasks: [
        step('add', { inputs: { last: t.previous(z.number()) } }, ({ inputs, rerun, logicalDate }) => (inputs.last ?? 0) + (logicalDate.day === 1 ? 1 + rerun : 1)),
      ] }),
      dag({ id: 'early', ...january, start: '2023-12-31', tasks: [t.waitFor({ id: 'wait', dag: 'items' })] }),
    ];`,
  );
  const deployed = await client.deploy(project.dags);
  if (deployed.faults.length > 0) throw new Error(JSON.stringify(deployed.faults));
  await project.worker();
  const backfill = async (dagId, to, options = {}) =>
    client.waitForBackfill(dagId, (await client.backfill(dagId, { from: day(1), to: day(to), ...options })).id);

  test('two years of hours load as 24 runs, and one hour is then rerun alone', async ({ expect }) => {
    const { id } = await client.backfill('years', { from: '2022-01-01', to: '2023-12-31' });
    expect(await client.waitForBackfill('years', id)).toMatchObject({ state: 'success', succeeded: 17_520 });
    const runs = await client.runs({ dagId: 'years' });
    expect(runs.map(({ intervals }) => intervals)).toEqual([...Array(23).fill(744), 408]);
    expect(runs.every(({ startedAt }) => startedAt)).toBe(true);
    expect([ran('years').length, await client.gaps('years')]).toEqual([24, []]);
    expect(await client.status('years', '2022-02-15 05:00')).toMatchObject({
      runId: runs[1].runId,
      tasks: { load: { state: 'success' } },
    });

    await client.waitForBackfill('days', (await client.backfill('days', { from: '2022-03-03', to: '2022-03-05' })).id);
    const partial = await client.rerun('years', '2022-03-04 05:00', { tasks: ['load'], dryRun: true });
    expect(partial.runs).toMatchObject([{ runId: runs[2].runId, intervals: 744 }]);
    await client.rerun('years', '2022-03-04 05:00');
    await expect.poll(() => days('days').slice(3)).toEqual(['2022-03-04']);
    expect(ran('years').slice(24)).toMatchObject([
      { date: '2022-03-04T05:00:00.000Z', end: '2022-03-04T06:00:00.000Z' },
    ]);
    expect((await client.status('years', '2022-03-04 05:00', { rerun: 0 })).runId).toBe(runs[2].runId);
    await expect(
      client.backfill('years', { from: '2022-01-01', to: '2022-01-02', intervalsPerRun: 745 }),
    ).rejects.toThrow(/can only lower/);

    await client.mark('years', { from: '2023-12-30 05:00', to: '2023-12-30 06:00' }, { as: 'failed', by: 'ada' });
    expect(await client.runs({ dagId: 'years', state: 'failed' })).toMatchObject([
      { intervals: 408, markedIntervals: 2 },
    ]);
    const { stdout } = await project.cli('status', 'years', '2023-12-30 05:00');
    expect(stdout).toContain('408 intervals, just 2 of them marked by ada');
    await client.mark('years', { from: runs[23].logicalDate, to: '2023-12-31' }, { as: 'success' });
    expect(await client.status('years', '2023-12-30 05:00')).not.toHaveProperty('markedIntervals');
  });

  test('a backfill gives params, keeps those that a date had, and refuses others for a date in hand', async ({
    expect,
  }) => {
    const range = { from: day(1), to: day(2) };
    await expect(client.backfill('rated', { ...range, params: { rate: 'x' } })).rejects.toThrow(/do not fit/);
    const { id } = await client.backfill('rated', { ...range, params: { rate: 3 } });
    await expect(client.backfill('rated', { from: day(2), to: day(3), params: { rate: 4 } })).rejects.toThrow(
      /with other params/,
    );
    project.open('rated');
    const first = await client.waitForBackfill('rated', id);
    await backfill('rated', 2, { reprocess: 'failed' });
    expect((await client.task('rated', day(2), 'a')).output).toBe(3);
    await client.rerun('rated', day(1));
    await client.wait('rated', day(1));
    expect((await client.backfills('rated'))[0]).toEqual(first);
  });

  test('a rerun of an item over a range picks the dates that have it', async ({ expect }) => {
    await backfill('items', 3);
    const range = { from: day(1), to: day(3) };
    const { runs } = await client.rerun('items', range, { tasks: ['fetch[acme]'], dryRun: true });
    expect(runs).toMatchObject([{ logicalDate: iso(2), tasks: ['fetch[acme]'] }]);
    await expect(client.rerun('items', range, { tasks: ['fetch[zed]'] })).rejects.toThrow(
      /No run in that range.* At 2024-01-0\d/,
    );
  });

  test('a rerun of several dates is listed and cancelled as a backfill is', async ({ expect }) => {
    await backfill('ranges', 3);
    const { id } = await project.json('rerun', 'ranges', '--from', day(1), '--to', day(3), '--max-active', '1');
    await expect.poll(() => ran('ranges').length).toBe(4);
    expect((await client.backfills('ranges'))[1]).toMatchObject({ id, rerun: true, total: 3, running: 1, queued: 2 });
    await client.cancelBackfill('ranges', id);
    expect(await client.waitForBackfill('ranges', id)).toMatchObject({ state: 'cancelled', cancelled: 3 });
    expect(await states('ranges')).toEqual(['cancelled', 'success', 'success']);
  });

  test('a cursor goes from date to date, and a changed one flags the next until it is repaired', async ({ expect }) => {
    await backfill('cursor', 3);
    expect((await client.task('cursor', day(3), 'add')).output).toBe(3);
    await expect(backfill('cursor', 3, { reverse: true })).rejects.toThrow(/uses previous\(\)/);
    await client.rerun('cursor', day(1));
    await expect
      .poll(() => ran('cursor', 'alert'))
      .toMatchObject([{ text: expect.stringMatching(/2024-01-02 is stale/) }]);
    const [item] = await client.attention({ dagId: 'cursor' });
    expect(item).toMatchObject({ kind: 'stale', logicalDate: iso(2), action: { type: 'repair' } });
    expect((await client.why('cursor', day(2))).message).toMatch(
      /repair it with `tempodag rerun cursor 2024-01-02 --stale`/,
    );
    expect((await project.cli('rerun', 'cursor', '--stale', '--wait')).code).toBe(0);
    await expect.poll(async () => (await client.status('cursor', day(3))).tasks.add?.output).toBe(4);
    await expect.poll(() => client.stale('cursor')).toEqual([]);
  });

  test('a wait that begins before the other DAG does is warned of, and `why` says that it cannot be met', async ({
    expect,
  }) => {
    expect(deployed.warnings).toMatchObject([
      { dagId: 'early', taskId: 'wait', cause: expect.stringMatching(/can never get past/) },
    ]);
    expect(await project.cli('check')).toMatchObject({ code: 0, stderr: expect.stringMatching(/can never get past/) });
    await client.trigger('early', { date: '2023-12-31' });
    await expect.poll(async () => (await client.why('early', '2023-12-31')).message).toMatch(/can never be met/);
  });
});

test.concurrent(
  'a correction is not lost to a renamed task, a removed wait or a deleted DAG',
  LONG,
  async ({ expect }) => {
    const source = (task, waits) =>
      `const sum = (options) => step('sum', { after: options ? [t.waitFor(options)] : [] });
    export default [
      ...['renamed', 'unawaited', 'deleted'].map((id) => dag({ id, ...january, tasks: [step('${task}')] })),
      dag({ id: 'of_renamed', ...january, tasks: [sum({ dag: 'renamed', task: '${task}' })] }),
      dag({ id: 'of_unawaited', ...january, tasks: [sum(${waits} && { dag: 'unawaited' })] }),
      dag({ id: 'of_deleted', ...january, tasks: [sum({ dag: 'deleted' })] }),
    ];`;
    const { project, client, ran, deploy, edit } = await stage(server, source('load', true));
    const ids = (await deploy()).map(({ dagId }) => dagId);
    const worker = await project.worker();
    for (const dagId of ids) await client.trigger(dagId, { date: day(1) });
    for (const dagId of ids) await client.wait(dagId, day(1));

    await worker.kill('SIGTERM');
    edit(source('load2', false));
    await deploy();
    await project.worker();
    await client.rerun('renamed', day(1));
    await client.rerun('unawaited', day(1));
    await client.delete('deleted');
    await expect.poll(() => ran('of_renamed').length).toBe(2);
    await expect.poll(() => client.stale('of_unawaited')).toMatchObject([{ flagged: 'on_change' }]);
    await expect.poll(() => client.stale('of_deleted')).toMatchObject([{ flagged: 'deleted' }]);
  },
);
