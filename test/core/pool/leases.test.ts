import { describe, test } from 'vitest';
import { poolId } from '../../../src/protocol/names.js';
import { day, IMPORTS, stage } from '../../client/stage.js';
import { testServer } from '../../support/server.js';
import { isOfUserCode, temporalOf } from '../../support/temporal.js';
import { LONG } from '../../support/long.js';

/** A run of a `holder` keeps its slot until the gate `<dag>-<day of the month>` opens. */
const HOLDER = `const holder = (id, pool, options) =>
  dag({ id, ...january, tasks: [step('work', { pool, ...options }, ({ logicalDate, signal }) =>
    gate(id + '-' + logicalDate.day, signal).finally(() => record({ dag: id, task: 'left', day: logicalDate.toISODate() })),
  )] });
`;
const resizable = (slots: number) => `${HOLDER} export default holder('resized', t.pool('resized', ${slots}));`;
const fragile = (slots: number) => `${HOLDER}
  export default [holder('crashed', t.pool('crashed', 2)), holder('later', t.pool('later', ${slots}))];`;

const server = await testServer();
const [main, crashing] = await Promise.all([
  stage(
    server,
    `${HOLDER}
    const [retry, order, crowded, idle] = ['retry', 'order', 'crowded', 'idle'].map((name) => t.pool(name, 1));
    const thousand = t.each(Array.from({ length: 1000 }, (_, n) => n));
    export default [
      ...['cancelled', 'terminated', 'revived', 'unused'].map((id) => holder(id, t.pool(id, 1))),
      dag({ id: 'flaky', ...january, tasks: [step('work', { pool: retry, retries: 1, retryDelay: '1h' }, () => {
        throw new Error('not now');
      })] }),
      holder('meanwhile', retry),
      holder('plain', order),
      holder('urgent', order, { priority: 5 }),
      dag({ id: 'crowd', ...january, tasks: [
        step('many', { pool: crowded, priority: 100, inputs: { n: thousand } }, ({ signal }) => gate('never', signal)),
        step('own', { pool: idle, after: [step('late', {}, ({ signal }) => gate('late', signal))] }),
      ] }),
      dag({ id: 'bystander', ...january, tasks: [step('work', { pool: idle })] }),
      dag({ id: 'mixed', ...january, tasks: [step('pooled', { pool: idle, after: [t.when(step('free'), 'yes')] })] }),
    ];`,
  ),
  stage(server, fragile(1)),
]);
main.project.write({ 'dags/resized.ts': IMPORTS + resizable(1) });
const [temporal, firstWorker] = await Promise.all([
  temporalOf(main.project),
  crashing.project.worker(),
  main.project.worker(),
  main.deploy(),
  crashing.deploy(),
]);

const runId = (dagId, number) => `${dagId}/${day(number)}T00:00:00.000Z`;

function poolsOf({ client, project, ran }) {
  const report = async (name) => (await client.pools()).find((pool) => pool.name === name);
  const places = (claims) => claims.map(({ dagId, runId }) => `${dagId}-${Number(runId.slice(-16, -14))}`);
  /** Who holds and who waits, by the names of their gates. */
  const line = async (name) => {
    const { holders = [], waiters = [] } = (await report(name)) ?? {};
    return { holds: places(holders).sort(), waits: places(waiters) };
  };
  return {
    report,
    line,
    trigger: (dagId, number) => client.trigger(dagId, { date: day(number) }),
    release: (...gates) => gates.forEach(project.open),
    /** What the DAG's tasks did, in order. */
    story: (dagId) => ran(dagId).map(({ task, day }) => `${task} ${Number(day.slice(-2))}`),
  };
}

describe.concurrent('a pool', () => {
  const { client, project, ran } = main;
  const { report, line, trigger, release, story } = poolsOf(main);

  test.for([
    ['cancelled', () => client.cancel('cancelled', day(1))],
    ['terminated', () => temporal.terminate(runId('terminated', 1))],
  ])('gets its only slot back from a run that is %s, once its task has stopped', async ([id, end], { expect }) => {
    await trigger(id, 1);
    await expect.poll(() => story(id)).toEqual(['work 1']);
    await trigger(id, 2);
    await expect.poll(() => line(id)).toEqual({ holds: [`${id}-1`], waits: [`${id}-2`] });
    await end();
    await expect.poll(() => story(id)).toEqual(['work 1', 'left 1', 'work 2']);
    expect(await line(id)).toEqual({ holds: [`${id}-2`], waits: [] });
  });

  test('keeps its slots, and a size that it had yet to hear of, when its worker dies', async ({ expect }) => {
    const { report, line, trigger, release, story } = poolsOf(crashing);
    for (const number of [1, 2]) await trigger('crashed', number);
    await expect.poll(() => story('crashed')).toHaveLength(2);
    await trigger('crashed', 3);
    await expect.poll(() => line('crashed')).toEqual({ holds: ['crashed-1', 'crashed-2'], waits: ['crashed-3'] });
    const before = await report('crashed');
    await firstWorker.kill();
    expect(await report('crashed')).toEqual(before);

    crashing.edit(fragile(2));
    await crashing.deploy();
    await temporal.terminate(poolId(crashing.project.name, 'later'));
    await crashing.project.worker();
    for (const number of [1, 2]) await trigger('later', number);
    await expect.poll(() => story('later').sort()).toEqual(['work 1', 'work 2']);

    // The lost tasks have waited longest, so they go first.
    const started = () => crashing.days('crashed', 'work').sort();
    await expect.poll(started).toEqual([1, 1, 2, 2].map(day));
    release('crashed-1', 'crashed-2', 'crashed-3');
    await expect.poll(() => crashing.states('crashed')).toEqual(['success', 'success', 'success']);
    await expect.poll(() => report('crashed')).toMatchObject({ slots: 2, holders: [], waiting: 0 });
  });

  test('lends the slot of a task that waits out a retry delay', async ({ expect }) => {
    const state = async () => (await client.status('flaky', day(1))).tasks.work?.state;
    await trigger('flaky', 1);
    await expect.poll(state).toBe('up_for_retry');
    await trigger('meanwhile', 1);
    await expect.poll(() => story('meanwhile')).toEqual(['work 1']);
    expect(await state()).toBe('up_for_retry');
  });

  test('that is idle serves at once, while 1,000 urgent tasks wait for another', async ({ expect }) => {
    await trigger('crowd', 1);
    await expect.poll(() => report('crowded')).toMatchObject({ holders: [{ task: 'many[0]' }], waiting: 999 });
    release('late');
    await trigger('bystander', 1);
    await expect.poll(() => [ran('crowd', 'own').length, ran('bystander').length]).toEqual([1, 1]);
    await expect.poll(() => ran('crowd', 'many')).toHaveLength(1);
    await client.cancel('crowd', day(1));
    await expect.poll(() => report('crowded')).toMatchObject({ holders: [], waiting: 0 });
  });

  test('serves by priority and then oldest first, and shows who holds and waits since when', async ({ expect }) => {
    const began = Date.now();
    const arrivals = [
      ['plain', 1],
      ['plain', 3],
      ['urgent', 9],
      ['plain', 2],
      ['urgent', 8],
    ];
    for (const [waiting, [dagId, number]] of arrivals.entries()) {
      await trigger(dagId, number);
      await expect.poll(() => report('order')).toMatchObject({ holders: [{}], waiting });
    }
    const waits = ['urgent-9', 'urgent-8', 'plain-3', 'plain-2'];
    expect(await line('order')).toEqual({ holds: ['plain-1'], waits });
    const { holders, waiters } = await report('order');
    expect(waiters[0]).toMatchObject({ dagId: 'urgent', runId: runId('urgent', 9), task: 'work', priority: 5 });
    const times = [holders[0], waiters[2], waiters[0], waiters[3], waiters[1]].map(({ since }) => Date.parse(since));
    expect([began, ...times, Date.now()]).toSatisfy((all) => all.every((at, n) => n === 0 || at >= all[n - 1]));
    expect(await client.why('plain', day(2))).toMatchObject({ cause: 'pool' });

    const { stdout } = await project.cli('pools');
    expect(stdout).toMatch(
      /order: 1 of 1 slot held, 4 waiting\n.*\n +holds +plain\/\S+ +work +0 +\S.*\n +waits +urgent/,
    );
    expect(stdout).toContain('unused: 0 of 1 slot held, 0 waiting');

    release('plain-1', ...waits);
    const served = () => project.records().filter(({ dag, task }) => /plain|urgent/.test(dag) && task === 'work');
    await expect.poll(() => served().map((record) => record.day)).toEqual([1, 9, 8, 3, 2].map(day));
  });

  test('grows and shrinks at deploy, and is listed until nothing uses it', LONG, async ({ expect }) => {
    const resize = (slots) => (project.write({ 'dags/resized.ts': IMPORTS + resizable(slots) }), main.deploy());
    for (const number of [1, 2, 3]) {
      await trigger('resized', number);
      await expect.poll(() => report('resized')).toMatchObject({ holders: [{}], waiting: number - 1 });
    }
    await resize(2);
    await expect.poll(() => story('resized').sort()).toEqual(['work 1', 'work 2']);
    await resize(1);
    await expect.poll(() => report('resized')).toMatchObject({ slots: 1, holders: [{}, {}] });
    release('resized-1');
    await expect.poll(() => line('resized')).toEqual({ holds: ['resized-2'], waits: ['resized-3'] });
    release('resized-2', 'resized-3');
    await expect.poll(() => main.states('resized')).toEqual(['success', 'success', 'success']);
    await client.delete('resized');
    await expect.poll(() => report('resized')).toBeUndefined();
  });

  test('that is terminated comes back with its holder and its line', async ({ expect }) => {
    await trigger('revived', 1);
    await expect.poll(() => story('revived')).toEqual(['work 1']);
    await trigger('revived', 2);
    const standing = { holds: ['revived-1'], waits: ['revived-2'] };
    await expect.poll(() => line('revived')).toEqual(standing);
    await temporal.terminate(poolId(project.name, 'revived'));
    await expect
      .poll(() => server.temporal('workflow', 'list', '--query', 'ExecutionStatus = "Terminated"'))
      .toContain(':pool/revived');
    expect(await line('revived')).toEqual(standing);

    await trigger('revived', 3);
    await expect.poll(() => line('revived')).toEqual({ ...standing, waits: ['revived-2', 'revived-3'] });
    release('revived-1', 'revived-2', 'revived-3');
    await expect.poll(() => story('revived')).toEqual([1, 2, 3].flatMap((n) => [`work ${n}`, `left ${n}`]));
  });

  test('hears nothing of a task that has no pool', async ({ expect }) => {
    await trigger('mixed', 1);
    const { tasks } = await client.wait('mixed', day(1));
    expect([tasks.free.state, tasks.pooled.state]).toEqual(['success', 'skipped']);
    const events = (await temporal.histories(runId('mixed', 1))).flat();
    const signals = events.flatMap((event) => event.signalExternalWorkflowExecutionInitiatedEventAttributes ?? []);
    const activities = events.flatMap((event) => event.activityTaskScheduledEventAttributes ?? []);
    expect(new Set(signals.map((signal) => signal.workflowExecution.workflowId))).toEqual(new Set(['mixed/keeper']));
    expect(activities.filter(isOfUserCode).map((activity) => activity.activityType.name)).toEqual(['free']);
  });
});
