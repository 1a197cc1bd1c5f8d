import { describe, test } from 'vitest';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';

const server = await testServer();
const { project, client, ran, days, states, deploy } = await stage(
  server,
  `const failsFirst = ({ rerun }) => { if (rerun === 0) throw new Error('not yet'); };
  const held = (name) => ({ signal }) => gate(name, signal);
  const chain = (more) => {
    const a = step('a', {}, () => 1);
    const b = step('b', { inputs: { a } }, more);
    return [step('c', { after: [b] }), step('side', { after: [a] })];
  };
  const first = step('first', { inputs: { name: t.each(['A', 'B', 'C'], { key: (name) => name }) } }, ({ inputs }) => inputs.name);
  const second = step('second', { inputs: { name: t.each(first) } });
  const region = t.params(z.object({ region: z.enum(['eu', 'us']).default('eu') }));
  export default [
    dag({ id: 'filled', ...january, tasks: [step('a', {}, (context) => context.logicalDate.day === 2 && failsFirst(context))] }),
    dag({ id: 'called_off', ...january, tasks: [step('a', {}, held('never'))] }),
    dag({ id: 'partial', ...january, tasks: chain(failsFirst) }),
    dag({ id: 'swept', ...january, tasks: chain(failsFirst) }),
    dag({ id: 'going', ...january, tasks: [...chain(failsFirst), step('slow', {}, held('going'))] }),
    dag({ id: 'logged', ...january, tasks: [
      step('child', { after: [step('parent', {}, failsFirst)] }, ({ log }) => log('child')),
      t.sensor({ id: 'watch', every: '1s', run: ({ log, rerun }) => (log('check', rerun), record({ dag: 'logged', task: 'watch' }), rerun > 0) }),
    ] }),
    dag({ id: 'mapped', ...january, tasks: [step('total', { inputs: { second } })] }),
    dag({ id: 'marked', ...january, tasks: chain(() => { throw new Error('broken'); }) }),
    dag({ id: 'past', ...january, maxActiveRuns: 1,
      tasks: [step('a', { dependsOnPast: true }, (context) => context.logicalDate.day === 1 && failsFirst(context))] }),
    dag({ id: 'ended_outside', ...january, maxActiveRuns: 1,
      tasks: [step('a', {}, (context) => context.logicalDate.day < 3 && held('never')(context))] }),
    dag({ id: 'with_params', tasks: [step('a', { inputs: { region } }, ({ inputs }) => inputs.region)] }),
    ...['june_a', 'june_b'].map((id) => dag({ id, schedule: '@daily', start: '2023-06-01', end: '2023-06-02', tasks: [step('a')] })),
    dag({ id: 'hourly', ...january, schedule: '@hourly', tasks: [step('a')] }),
    dag({ id: 'folded', schedule: '@hourly', timezone: 'America/New_York', start: '2024-11-01', end: '2024-11-05', tasks: [step('a')] }),
  ];`,
);
await deploy();
await project.worker();

const range = (from, to) => ({ from: day(from), to: day(to) });
const finish = async (dagId, options) => client.waitForBackfill(dagId, (await client.backfill(dagId, options)).id);
const runNow = async (dagId, options) => client.wait(dagId, (await client.trigger(dagId, options)).logicalDate);
const tasksRun = (dagId, rerun) =>
  ran(dagId)
    .filter((record) => record.rerun === rerun)
    .map(({ task, index }) => task + (index ?? ''))
    .sort();

describe.concurrent('operating a DAG', () => {
  test('a backfill previews, runs, reports, and reprocesses by its policy', async ({ expect }) => {
    const preview = await client.backfill('filled', { ...range(1, 3), reverse: true, dryRun: true });
    expect(preview.intervals.map(({ start }) => start.slice(0, 10))).toEqual([3, 2, 1].map(day));
    expect(await client.runs({ dagId: 'filled' })).toEqual([]);

    const first = await finish('filled', { ...range(1, 3), reverse: true, maxActive: 1 });
    expect(first).toMatchObject({ state: 'failed', total: 3, succeeded: 2, failed: 1 });
    expect(days('filled')).toEqual([3, 2, 1].map(day));
    expect(await finish('filled', range(1, 3))).toMatchObject({ state: 'success', total: 0, kept: 3 });
    expect(await finish('filled', { ...range(1, 3), reprocess: 'failed' })).toMatchObject({ total: 1, succeeded: 1 });

    const runs = await client.runs({ dagId: 'filled' });
    expect(runs.map(({ rerun, backfillId }) => [rerun, backfillId])).toEqual(
      [0, 1, 0].map((rerun) => [rerun, first.id]),
    );
    expect(runs[1]).toMatchObject({ version: (await client.dag('filled')).version, startedAt: expect.any(String) });
    expect((await client.status('filled', day(2), { rerun: 0 })).tasks.a.error).toBe('not yet');
    expect(await client.gaps('filled')).toHaveLength(28);
    expect((await client.calendar('filled')).slice(2, 4).map(({ counts }) => counts)).toEqual([
      { success: 1 },
      { missing: 1 },
    ]);
  });

  test('one day across DAGs shows each run as its own DAG does', async ({ expect }) => {
    const [dagIds, date] = [['june_a', 'june_b'], '2023-06-01'];
    await Promise.all(dagIds.map((dagId) => runNow(dagId, { date })));
    const runs = await client.runs({ date });
    expect(runs).toMatchObject(dagIds.map((dagId) => ({ dagId, state: 'success', endedAt: expect.any(String) })));
    expect(runs).toEqual((await Promise.all(dagIds.map((dagId) => client.runs({ dagId })))).flat());
  });

  test('a cancelled backfill stops its runs and forgets those that had not begun', async ({ expect }) => {
    const { id } = await client.backfill('called_off', { ...range(1, 9), maxActive: 2 });
    await expect.poll(() => ran('called_off')).toHaveLength(2);
    expect((await client.why('called_off', day(3))).message).toContain('--max-active');
    await client.cancelBackfill('called_off', id);
    expect(await client.waitForBackfill('called_off', id)).toMatchObject({ state: 'cancelled', cancelled: 9 });
    expect(await states('called_off')).toEqual(['cancelled', 'cancelled']);
  });

  test('failed tasks are rerun over a range, keeping the other results', async ({ expect }) => {
    await finish('partial', range(1, 2));
    const preview = await client.rerun('partial', range(1, 5), { failed: true, dryRun: true });
    expect(preview.runs.map(({ tasks }) => tasks)).toEqual([
      ['b', 'c'],
      ['b', 'c'],
    ]);
    await client.rerun('partial', range(1, 5), { failed: true });
    await client.wait('partial', day(2));
    const run = await client.wait('partial', day(1));
    expect(run).toMatchObject({
      state: 'success',
      rerun: 1,
      tasks: { a: { attempts: 1, output: 1 }, b: { attempts: 2 } },
    });
    expect(tasksRun('partial', 1)).toEqual(['b', 'b', 'c', 'c']);

    await client.rerun('partial', day(1), { tasks: ['b'], only: true, upstream: true });
    await client.wait('partial', day(1));
    expect(tasksRun('partial', 2)).toEqual(['a', 'b']);
  });

  test('a range leaves alone what a person has settled, and is not refused for a date that never ran', async ({
    expect,
  }) => {
    await finish('swept', range(1, 2));
    for (const [number, as] of [
      [2, 'success'],
      [3, 'success'],
      [4, 'failed'],
    ])
      await client.mark('swept', day(number), { as });
    const redone = async (dates, options) =>
      (await client.rerun('swept', dates, options)).runs.map((run) => `${run.logicalDate[9]}: ${run.tasks.toSorted()}`);

    expect(await redone(range(1, 4), { tasks: ['c'], dryRun: true })).toEqual(['1: c', '2: c']);
    expect(await redone(day(2), { failed: true, dryRun: true })).toEqual(['2: b,c']);
    await expect(redone(day(3), { tasks: ['c'] })).rejects.toThrow('it never ran here');
    expect(await redone(range(1, 4), { failed: true })).toEqual(['1: b,c', '4: a,b,c,side']);
    for (const number of [1, 4]) await client.wait('swept', day(number));
    expect(days('swept', 'b').toSorted()).toEqual([1, 1, 2, 4].map(day));
    expect(await client.mark('swept', range(3, 4), { tasks: ['b'], as: 'success' })).toEqual({ count: 1 });
    await client.wait('swept', day(4));
    expect([await states('swept'), days('swept', 'a').toSorted()]).toEqual([
      Array(4).fill('success'),
      [1, 2, 4].map(day),
    ]);
  });

  test('a task is rerun inside a run that is still going', async ({ expect }) => {
    await client.trigger('going', { date: day(1) });
    await expect.poll(async () => (await client.status('going', day(1))).tasks.b?.state).toBe('failed');
    await client.rerun('going', day(1), { tasks: ['b'] });
    await expect.poll(() => tasksRun('going', 1)).toEqual(['b', 'c']);
    project.open('going');
    expect(await client.wait('going', day(1))).toMatchObject({ state: 'success', rerun: 1 });
    expect(ran('going', 'slow')).toHaveLength(1);
  });

  test("a rerun inside an open run leaves a sensor's log whole, and its own out of the pass before", async ({
    expect,
  }) => {
    await client.trigger('logged', { date: day(1) });
    await expect.poll(() => ran('logged', 'watch')).not.toEqual([]);
    await expect.poll(async () => (await client.status('logged', day(1))).tasks.parent?.state).toBe('failed');
    await client.rerun('logged', day(1), { failed: true });
    await client.wait('logged', day(1));
    const log = async (task, options = {}) => {
      let text = '';
      for await (const piece of client.logs('logged', day(1), task, options)) text += piece;
      return text;
    };
    expect(await log('watch')).toMatch(/^(check 0\n)+check 1\n$/);
    expect([await log('child', { rerun: 0 }), await log('child')]).toEqual(['', 'child\n']);
  });

  test("a rerun of one item redoes that item's steps and what follows the map", async ({ expect }) => {
    await runNow('mapped', { date: day(1) });
    await client.rerun('mapped', day(1), { tasks: ['first[B]'] });
    await client.wait('mapped', day(1));
    expect(tasksRun('mapped', 1)).toEqual(['first1', 'second1', 'total']);
  });

  test('a marked task lets its children run, and marked dates count as done', async ({ expect }) => {
    await runNow('marked', { date: day(1) });
    await client.mark('marked', day(1), { tasks: ['b'], as: 'success', by: 'ops' });
    const { state, tasks } = await client.wait('marked', day(1));
    expect([state, tasks.b.decision.by, tasks.c.state]).toEqual(['success', 'ops', 'success']);

    expect(await client.mark('marked', range(2, 31), { as: 'success', by: 'ops' })).toEqual({ count: 30 });
    expect(await client.gaps('marked')).toEqual([]);
    expect(await client.status('marked', day(9))).toMatchObject({ state: 'success', marked: { by: 'ops' }, tasks: {} });
  });

  test('under dependsOnPast and one place, a rerun of the failed day frees the next', async ({ expect }) => {
    const { id } = await client.backfill('past', range(1, 3));
    await expect
      .poll(async () => (await client.why('past', day(2))).message)
      .toContain(`has not succeeded at ${day(1)}`);
    expect(await states('past')).toEqual(['failed', 'running', 'queued']);
    await client.rerun('past', day(1), { failed: true });
    await client.waitForBackfill('past', id);
    expect(days('past')).toEqual([1, 1, 2, 3].map(day));
  });

  test("a run ended with Temporal's CLI is recorded and frees its place", async ({ expect }) => {
    const { id } = await client.backfill('ended_outside', range(1, 3));
    for (const [index, verb] of ['cancel', 'terminate'].entries()) {
      await expect.poll(() => ran('ended_outside')).toHaveLength(index + 1);
      await server.temporal('workflow', verb, '--workflow-id', `ended_outside/${day(index + 1)}T00:00:00.000Z`);
    }
    await client.waitForBackfill('ended_outside', id);
    expect(await states('ended_outside')).toEqual(['cancelled', 'cancelled', 'success']);
  });

  test('params are checked before the run starts, and a rerun keeps them', async ({ expect }) => {
    await expect(client.trigger('with_params', { params: { region: 'mars' } })).rejects.toThrow('region');
    expect(await states('with_params')).toEqual([]);
    await runNow('with_params', { params: { region: 'us' } });
    await client.rerun('with_params', 'latest');
    expect(await client.wait('with_params', 'latest')).toMatchObject({
      rerun: 1,
      tasks: { a: { output: { region: 'us' } } },
    });
    expect((await runNow('with_params')).tasks.a.output).toEqual({ region: 'eu' });
  });

  test.for([
    [() => client.status('hourlly', day(1)), 'Did you mean "hourly"'],
    [() => client.trigger('hourly', { date: day(2) }), '"2024-01-02 00:00", "2024-01-02 01:00"'],
    [() => client.trigger('hourly', { date: '2024-01-02 05:30' }), '2024-01-02 05:00 and 2024-01-02 06:00'],
    [() => client.trigger('hourly', { date: '2023-12-31 05:00' }), 'nearest is 2024-01-01 00:00'],
    [
      () => client.trigger('folded', { date: '2024-11-03 01:00' }),
      '"2024-11-03 01:00-04:00", "2024-11-03 01:00-05:00"',
    ],
    [() => client.trigger('hourly', { params: { a: 1 } }), 'takes no params'],
    [() => client.backfill('hourly', range(3, 2)), 'reversed'],
    [() => client.backfill('hourly', { from: '01/02/2024', to: day(3) }), 'ambiguous'],
    [() => client.backfill('past', { ...range(8, 9), reverse: true }), 'dependsOnPast'],
    [() => client.rerun('hourly', range(1, 2), { tasks: ['aa'] }), 'Did you mean "a"'],
    [() => client.cancel('hourly', '2024-01-02 05:00'), 'has no run'],
  ])('bad input is refused, and nothing runs (%#)', async ([call, message], { expect }) => {
    await expect(call()).rejects.toMatchObject({ name: 'TempodagError', message: expect.stringContaining(message) });
    expect([await states('hourly'), await states('folded')]).toEqual([[], []]);
  });
});
