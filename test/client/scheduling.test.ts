import { describe, test } from 'vitest';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';
import { day, stage } from './stage.js';

const server = await testServer();
const soon = new Date(Math.floor(Date.now() / 1000) * 1000).toISOString();
const { project, client, ran, days, states, deploy } = await stage(
  server,
  `const ticking = { schedule: t.every('2s'), start: '${soon}' };
  const newYork = { timezone: 'America/New_York', start: '2024-03-01', end: '2024-11-30', tasks: [step('a')] };
  export default [
    dag({ id: 'toggled', ...ticking, catchup: true, tasks: [step('a')] }),
    dag({ id: 'latest_only', ...ticking, tasks: [step('a')] }),
    dag({ id: 'week', ...january, maxActiveRuns: 1, tasks: [step('a')] }),
    dag({ id: 'nudged', schedule: '@yearly', start: '2020-01-01', tasks: [step('a')] }),
    dag({ id: 'by_hand', tasks: [step('a')] }),
    dag({ id: 'gap', schedule: '30 2 * * *', ...newYork }),
    dag({ id: 'repeat', schedule: '30 1 * * *', ...newYork }),
    dag({ id: 'either_day', ...january, schedule: '0 0 10 * MON', tasks: [step('a')] }),
    dag({ id: 'overdue', schedule: '@yearly', start: '2020-01-01', deadline: '1s', owner: 'data-team',
      onDeadline: (alert) => record({ dag: 'overdue', task: 'alert', alert }),
      tasks: [t.approval({ id: 'a' })] }),
  ];`,
);
await deploy();
await project.worker();
const temporal = await temporalOf(project);

const AGAIN = ['--overlap-policy', 'AllowAll'];
const temporalBackfill = (id, from, to) =>
  server.temporal('schedule', 'backfill', '--schedule-id', id, '--start-time', from, '--end-time', to, ...AGAIN);
const toggle = (id, flag) => server.temporal('schedule', 'toggle', '--schedule-id', id, flag);
/** When the keeper learnt of the pause. Until then it may start runs, which count as gaps until they succeed. */
async function heldSince(id, expect) {
  const since = async () => (await temporal.ledger(id)).schedule.pausedSince;
  await expect.poll(since).toBeDefined();
  return new Date(await since()).toISOString();
}
const midnight = (number) => `${day(number)}T00:00:00Z`;
const contiguous = (records) => records.slice(1).every(({ date }, index) => date === records[index].end);
const byDate = (records) => records.toSorted((a, b) => a.date.localeCompare(b.date));

describe.concurrent("a DAG's Temporal Schedule", () => {
  test("a pause through Temporal's CLI holds runs, and catchup then leaves no hole", async ({ expect }) => {
    await expect.poll(() => ran('toggled').length).toBeGreaterThan(0);
    await toggle('toggled', '--pause');
    const pausedAt = await heldSince('toggled', expect);
    const missed = async () => (await client.gaps('toggled')).filter(({ end }) => end > pausedAt);
    await expect.poll(async () => (await missed()).length).toBeGreaterThanOrEqual(3);
    expect((await client.dag('toggled')).paused).toBe(true);
    const held = (await missed()).at(-1);
    expect((await client.why('toggled', held.start)).cause).toBe('paused');
    expect(ran('toggled').filter(({ end }) => end > pausedAt)).toEqual([]);

    await toggle('toggled', '--unpause');
    await expect.poll(() => ran('toggled').some(({ date }) => date > held.start)).toBe(true);
    await client.pause('toggled');
    await heldSince('toggled', expect);
    await expect.poll(async () => (await states('toggled')).includes('running')).toBe(false);
    expect(contiguous(byDate(ran('toggled')))).toBe(true);
    expect(byDate(ran('toggled'))[0].date).toBe(soon);
    expect(
      JSON.parse(await server.temporal('schedule', 'describe', '-s', 'toggled', '-o', 'json')).schedule.state.paused,
    ).toBe(true);
  });

  test('with catchup off, the intervals of a pause are passed over but for the latest', async ({ expect }) => {
    await expect.poll(() => ran('latest_only').length).toBeGreaterThan(0);
    await client.pause('latest_only');
    const pausedAt = new Date().toISOString();
    const missed = async () => (await client.gaps('latest_only')).filter(({ start }) => start > pausedAt);
    await expect.poll(async () => (await missed()).length).toBeGreaterThanOrEqual(3);
    const passedOver = (await missed()).slice(0, -1);
    await client.resume('latest_only');
    await expect.poll(() => ran('latest_only').some(({ date }) => date > pausedAt)).toBe(true);
    await client.pause('latest_only');
    expect(await missed()).toEqual(expect.arrayContaining(passedOver));
    expect((await client.why('latest_only', passedOver[0].start)).cause).toBe('not_scheduled');
  });

  test("a backfill from Temporal's CLI runs each interval once, in order, and again if repeated", async ({
    expect,
  }) => {
    await temporalBackfill('week', midnight(2), midnight(8));
    await expect.poll(() => states('week')).toEqual(Array(7).fill('success'));
    expect(days('week')).toEqual([1, 2, 3, 4, 5, 6, 7].map(day));
    const [run] = await client.runs({ dagId: 'week' });
    expect(run).toMatchObject({ kind: 'backfill', backfillId: (await client.backfills('week'))[0].id, rerun: 0 });

    await temporalBackfill('week', midnight(2), midnight(3));
    await expect
      .poll(() =>
        ran('week')
          .slice(7)
          .map(({ day, rerun }) => [day, rerun])
          .sort(),
      )
      .toEqual([
        [day(1), 1],
        [day(2), 1],
      ]);
  });

  test("a trigger from Temporal's CLI runs the latest interval again, and future ticks are refused", async ({
    expect,
  }) => {
    await expect.poll(() => states('nudged')).toEqual(['success']);
    const year = new Date().getUTCFullYear();
    await server.temporal('schedule', 'trigger', '--schedule-id', 'nudged');
    await expect.poll(() => days('nudged')).toEqual([`${year - 1}-01-01`, `${year - 1}-01-01`]);
    await temporalBackfill('nudged', `${year + 1}-01-01T00:00:00Z`, `${year + 2}-01-01T00:00:00Z`);
    await expect.poll(async () => (await client.dag('nudged')).warnings.join()).toContain('have not finished');
    expect(await client.runs({ dagId: 'nudged' })).toMatchObject([{ kind: 'scheduled', rerun: 1 }]);

    await server.temporal('schedule', 'trigger', '--schedule-id', 'by_hand');
    await expect.poll(() => client.runs({ dagId: 'by_hand' })).toMatchObject([{ kind: 'manual', state: 'success' }]);
  });

  test.for([
    { id: 'gap', from: '2024-03-09T00:00:00Z', to: '2024-03-13T00:00:00Z', first: '2024-03-08', count: 4 },
    { id: 'repeat', from: '2024-11-02T00:00:00Z', to: '2024-11-06T00:00:00Z', first: '2024-11-01', count: 4 },
    { id: 'either_day', from: midnight(8), to: midnight(15), first: day(1), count: 3 },
  ])(
    '$id, which Temporal would read differently, gives each interval once',
    async ({ id, from, to, first, count }, { expect }) => {
      await temporalBackfill(id, from, to);
      await expect.poll(() => states(id)).toEqual(Array(count).fill('success'));
      const records = byDate(ran(id));
      expect([records.length, records[0].day, contiguous(records)]).toEqual([count, first, true]);
    },
  );

  test('a missed deadline calls onDeadline with the run, its owner and a link', async ({ expect }) => {
    await expect.poll(() => ran('overdue', 'alert')).toHaveLength(1);
    const link = expect.stringContaining('/dags/overdue/runs/');
    expect(ran('overdue', 'alert')[0].alert).toMatchObject({ event: 'deadline', owner: 'data-team', link });
  });
});
