import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { inDatabase, select } from '../../examples/shared/database.js';
import { packagePath } from '../../src/base/package-path.js';
import { scratchFolder } from '../support/folder.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';

test('a month loads as one run for each tenant, and a day waits only for those who had joined', async () => {
  const data = scratchFolder();
  vi.stubEnv('EXAMPLE_DATA', data);
  const project = testProject({ server: await testServer(), env: { EXAMPLE_DATA: data } });
  for (const folder of ['tenants', 'shared'])
    cpSync(packagePath('examples', folder), join(project.dags, folder), { recursive: true });
  await Promise.all([project.json('deploy', '--paused'), project.worker()]);
  const backfill = (to: string, ...dags: string[]) =>
    project.json('backfill', ...dags, '--from', '2024-10-01', '--to', to, '--wait');

  const early = await backfill('2024-10-31', 'ingest.*', '!ingest.dunes');
  expect(early).toMatchObject(Array(2).fill({ result: { state: 'success', total: 744 } }));
  expect(await backfill('2024-10-02', 'daily_sales')).toMatchObject({ state: 'success', total: 2 });
  await project.json('trigger', 'daily_sales', '--date', '2024-10-15');
  await expect
    .poll(() => project.json('why', 'daily_sales', '2024-10-15'))
    .toMatchObject({
      cause: 'wait_for',
      message: expect.stringContaining('ingest.dunes'),
    });

  const all = await backfill('2024-10-31', 'ingest.*');
  expect(all.map(({ result }) => result.total)).toEqual([0, 0, 17 * 24]);
  await expect.poll(() => project.json('status', 'daily_sales', '2024-10-15')).toMatchObject({ state: 'success' });
  const runs = await project.json('runs', '--tag', 'ingest');
  expect(new Set(runs.map(({ runId }) => runId)).size).toBe(3);
  expect((await project.json('gaps', 'ingest.*', '--to', '2024-10-31')).map(({ result }) => result)).toEqual([
    [],
    [],
    [],
  ]);

  const rows = (sql: string) => inDatabase('tenants', (db) => select(db, sql)).map(Object.values);
  expect(rows('SELECT tenant, count(*) FROM orders GROUP BY tenant')).toEqual([
    ['acme', 31 * 96],
    ['bloom', 31 * 96],
    ['dunes', 17 * 96],
  ]);
  expect(rows('SELECT day, count(*), sum(orders) FROM daily GROUP BY day')).toEqual([
    ['2024-10-01', 2, 192],
    ['2024-10-02', 2, 192],
    ['2024-10-15', 3, 288],
  ]);
});
