import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dbt } from '../../../src/define/dbt/index.js';
import { scratchFolder } from '../../support/folder.js';
import { testProject } from '../../support/project.js';
import { VENV } from '../../support/python.js';
import { testServer } from '../../support/server.js';
import { runDbt, SHOP, shopIn, tablesIn } from './shop.js';

const server = await testServer();

test(
  'a backfill leaves the same tables as dbt build, and a failed model is rerun alone',
  { timeout: 900_000 },
  async () => {
    const source = `import { dag, pool } from 'tempodag'; import { dbt } from 'tempodag/dbt';
    const vars = ({ logicalDate, rerun }) => (logicalDate.day === 3 && rerun === 0 ? { most: 1 } : {});
    const models = dbt({ id: 'dbt', project: 'warehouse', pool: pool('duckdb', 1), vars });
    export default dag({ id: 'shop', schedule: '@daily', start: '2024-10-01', end: '2024-10-03', tasks: Object.values(models) });`;
    const project = testProject({ server, files: { 'dags/shop.ts': source, ...shopIn('warehouse') } });
    const warehouse = join(project.dir, 'warehouse');
    symlinkSync(VENV, join(project.dir, '.venv'));
    const range = ['--event-time-start', '2024-10-01', '--event-time-end', '2024-10-04'];
    await runDbt(warehouse, ['build', ...range], { SHOP_FILE: 'whole' });

    await project.worker();
    await project.json('deploy', '--paused');
    await project.cli('backfill', 'shop', '--from', '2024-10-01', '--to', '2024-10-03', '--wait');
    const failed = await project.json('status', 'shop', '2024-10-03');
    expect(failed.tasks).toMatchObject({
      'dbt.orders': { state: 'failed' },
      'dbt.totals': { state: 'upstream_failed' },
    });
    await project.cli('rerun', 'shop', '2024-10-03', '--failed', '--wait');
    expect(await project.json('status', 'shop', '2024-10-03')).toMatchObject({
      state: 'success',
      tasks: { 'dbt.raw_orders': { attempts: 1 }, 'dbt.order_history': { attempts: 1 }, 'dbt.orders': { attempts: 2 } },
    });

    const whole = await tablesIn(join(warehouse, 'whole.duckdb'));
    expect(whole.totals).toEqual([
      ['a', 140],
      ['b', 257],
    ]);
    expect(await tablesIn(join(warehouse, 'shop.duckdb'))).toEqual(whole);
  },
);

test('selectors pick the models that dbt ls does', async () => {
  const project = scratchFolder(SHOP);
  await runDbt(project, ['parse']);
  for (const select of [
    '+orders',
    '@cleaned',
    'raw_orders+2,tag:daily',
    '1+totals',
    '*_orders',
    'shop.orders.*',
    'models/orders.sql+',
  ]) {
    const kinds = ['model', 'seed', 'snapshot'].flatMap((kind) => ['--resource-type', kind]);
    const { stdout } = await runDbt(project, ['ls', '--quiet', '--output', 'name', ...kinds, '--select', select]);
    const ours = Object.keys(dbt({ id: 'dbt', project, select, exclude: 'resource_type:test' }));
    expect(ours.sort(), select).toEqual(
      stdout
        .split('\n')
        .filter((name) => name !== 'cleaned')
        .sort(),
    );
  }
});
