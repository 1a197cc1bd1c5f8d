import { describe, test } from 'vitest';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';

const server = await testServer();
const { project, client, deploy } = await stage(
  server,
  `const load = step('load', {}, ({ logicalDate, rerun, metric }) => {
    if (logicalDate.day < 3 && !rerun) throw new Error('no such table');
    metric('rows', logicalDate.day);
  });
  const source = dag({ id: 'source', ...january, tasks: [load] });
  export default [
    source,
    dag({ id: 'reader', ...january, owner: 'finance', tasks: [t.waitFor({ dag: source })] }),
    dag({ id: 'unrun', ...january, tasks: [step('a')] }),
    dag({ id: 'stuck', ...january, tasks: [t.waitFor({ dag: 'unrun' })] }),
    dag({ id: 'checked', ...january, tasks: [step('a', { after: [t.approval({ id: 'sign' })] }, ({ warn }) => warn('few rows'))] }),
  ];`,
);
await deploy();
await project.worker();

const iso = (number: number) => `${day(number)}T00:00:00.000Z`;
const kinds = async (dagId: string) => (await client.attention({ dagId })).map(({ kind }) => kind);

/** Runs the command that the DAG's first item offers. */
async function follow(dagId: string) {
  const [{ action }] = await client.attention({ dagId });
  await project.json(...action.command.split(' ').slice(1));
}

describe.concurrent('attention', () => {
  test('failures behind a success are one item, with the runs that they hold up', async ({ expect }) => {
    await client.waitForBackfill('source', (await client.backfill('source', { from: day(1), to: day(3) })).id);
    await client.backfill('reader', { from: day(1), to: day(2) });
    await expect
      .poll(() => client.attention({ owner: 'finance' }))
      .toMatchObject([
        {
          kind: 'failed',
          dagId: 'source',
          logicalDate: iso(1),
          count: 2,
          message: 'load failed: no such table',
          blockedRuns: 2,
          blockedDags: ['reader'],
        },
      ]);

    await follow('reader');
    for (const date of [day(1), day(2)]) expect((await client.wait('reader', date)).state).toBe('success');
    await expect.poll(() => kinds('source')).toEqual([]);
    expect(await project.json('stats', 'source', '--from', day(2))).toMatchObject(
      [2, 3].map((rows) => ({
        logicalDate: iso(rows),
        state: 'success',
        seconds: expect.any(Number),
        tasks: { load: { state: 'success', metrics: { rows } } },
      })),
    );
  });

  test('a wait for a date that never ran is blocked until that is backfilled', async ({ expect }) => {
    await client.trigger('unrun', { date: day(31) });
    await client.trigger('stuck', { date: day(1) });
    await expect
      .poll(() => client.attention({ dagId: 'stuck' }))
      .toMatchObject([{ kind: 'blocked', root: { dagId: 'unrun', logicalDate: iso(1) } }]);
    await follow('stuck');
    expect((await client.wait('stuck', day(1))).state).toBe('success');
    await expect.poll(() => kinds('stuck')).toEqual([]);
  });

  test('an approval, and then a warning, each go with their command', async ({ expect }) => {
    await client.trigger('checked', { date: day(1) });
    await expect.poll(() => kinds('checked')).toEqual(['approval']);
    await follow('checked');
    await expect
      .poll(() => client.attention({ dagId: 'checked' }))
      .toMatchObject([{ kind: 'warning', message: 'a warns: few rows' }]);
    await follow('checked');
    await expect.poll(() => kinds('checked')).toEqual([]);
  });
});
