import { appendFileSync, cpSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { dbt } from '../../../src/define/dbt/index.js';
import { loadDags } from '../../../src/define/load/load.js';
import { dag, task } from '../../../src/index.js';
import { simulate } from '../../../src/testing/index.js';
import { scratchFolder } from '../../support/folder.js';
import { testProject } from '../../support/project.js';
import { inVenv } from '../../support/python.js';
import { runDbt, SHOP, tablesIn } from './shop.js';

const project = scratchFolder(SHOP);
await runDbt(project, ['parse']);

const modelsOf = (options = {}) => dbt({ id: 'dbt', project, executable: inVenv('dbt'), ...options });
const parentsOf = (models) =>
  Object.fromEntries(
    Object.entries(models).map(([name, { options }]) => [name, options.after.map(({ id }) => id).sort()]),
  );
const ran = (models) =>
  simulate(dag({ id: 'shop', schedule: '@daily', start: '2024-10-01', maxParallel: 1, tasks: Object.values(models) }), {
    date: '2024-10-01',
  });

function copy() {
  const folder = scratchFolder();
  cpSync(project, folder, { recursive: true, preserveTimestamps: true });
  return folder;
}

describe('the tasks', () => {
  test("have dbt's edges, and a test of two models comes between them and what reads both", () => {
    expect(parentsOf(modelsOf({ after: [task({ id: 'first', run() {} })] }))).toEqual({
      raw_orders: ['first'],
      order_history: ['dbt.raw_orders'],
      orders: ['dbt.raw_orders'],
      all_in_history: ['dbt.order_history', 'dbt.orders'],
      totals: ['dbt.all_in_history', 'dbt.order_history', 'dbt.orders'],
    });
  });

  test.each([
    [{ select: 'tag:daily' }, 'all_in_history orders'],
    [{ select: ' +tag:daily ', exclude: 'all_in_history' }, 'orders raw_orders'],
    [{ select: ['raw_orders+1', 'totals'] }, 'all_in_history order_history raw_orders totals'],
    [{ select: 'path:models/orders' }, 'totals'],
    [{ select: 'raw_orders+, config.materialized:table' }, 'totals'],
    [{ select: 'shop.orders' }, 'all_in_history orders totals'],
    [{ select: 'resource_type:seed totals.sql' }, 'raw_orders totals'],
  ])('follow %j', (options, names) => {
    expect(Object.keys(modelsOf(options)).sort().join(' ')).toBe(names);
  });

  test('keep their order through models that were not selected', () => {
    expect(parentsOf(modelsOf({ select: 'raw_orders totals' })).totals).toEqual(['dbt.raw_orders']);
  });

  test.each([
    [{ select: 'tag:dialy' }, /"tag:dialy" matches nothing/],
    [{ select: 'state:modified' }, /cannot select by "state:"/],
    [{ selct: 'orders' }, /Did you mean "select"/],
    [{ project: 'nowhere' }, /There is no .*dbt_project\.yml/],
  ])('are refused for %j', (options, message) => {
    expect(() => modelsOf(options)).toThrow(message);
  });
});

describe('the manifest', () => {
  test.each([
    ['There is no .*manifest.json', (at) => rmSync(at('target/manifest.json'))],
    ['not a whole manifest', (at) => writeFileSync(at('target/manifest.json'), '{"nodes')],
    ['models/orders.sql has changed', (at) => appendFileSync(at('models/orders.sql'), 'limit 1')],
    ['models/schema.yml has changed', (at) => appendFileSync(at('models/schema.yml'), '  - name: totals')],
    ['dbt_project.yml has changed', (at) => appendFileSync(at('dbt_project.yml'), 'models: { +tags: [a] }')],
    ['models/new.sql has changed', (at) => writeFileSync(at('models/new.sql'), 'select 1')],
    [
      'models/old.sql has changed',
      (at) => (writeFileSync(at('models/old.sql'), 'select 2'), utimesSync(at('models/old.sql'), 1, 1)),
    ],
    ['tests/large_orders.sql is gone', (at) => rmSync(at('tests/large_orders.sql'))],
  ])('says what to run: %s', (cause, change) => {
    const folder = copy();
    change((path) => join(folder, path));
    expect(() => modelsOf({ project: folder, target: 'main' })).toThrow(
      new RegExp(`${cause}.*Run .dbt parse --target main. in`),
    );
  });

  test('is not outdated by a fresh checkout', () => {
    const folder = copy();
    utimesSync(join(folder, 'target/manifest.json'), 1, 1);
    expect(Object.keys(modelsOf({ project: folder }))).toHaveLength(5);
  });
});

test("the models, and a python task's file, count in the DAG's version", async () => {
  const source = `import { dag, python } from 'tempodag'; import { dbt } from 'tempodag/dbt';
    const models = dbt({ id: 'dbt', project: 'warehouse' });
    export default dag({ id: 'shop', tasks: [python({ id: 'py', call: 'job.py:run' }), ...Object.values(models)] });`;
  const user = testProject({ files: { 'dags/shop.ts': source, 'job.py': 'def run(): pass' } });
  cpSync(project, join(user.dir, 'warehouse'), { recursive: true });
  const version = async () => {
    const { dags, faults } = await loadDags(user.dags);
    expect(faults).toEqual([]);
    return dags[0].plan.version;
  };
  const versions = [await version()];
  user.write({ 'job.py': 'def run(): return 1' });
  versions.push(await version());
  user.write({ 'warehouse/models/orders.sql': `${SHOP['models/orders.sql']}\n` });
  expect(new Set([...versions, await version()]).size).toBe(3);
});

test("dbt builds the run's interval alone, and a failed test names itself and holds back what follows", async () => {
  const { tasks } = await ran(modelsOf({ exclude: 'order_history', vars: () => ({ most: 50 }) }));
  expect(tasks).toMatchObject({
    'dbt.raw_orders': { state: 'success', metrics: { rows_affected: 4 } },
    'dbt.orders': {
      state: 'failed',
      error: 'The test large_orders found 2 rows.',
      warnings: ['The test any_orders found 1 row.'],
    },
    'dbt.totals': { state: 'upstream_failed' },
  });
  const tables = await tablesIn(join(project, 'shop.duckdb'));
  expect(Object.keys(tables)).toEqual(['orders', 'raw_orders']);
  expect(tables.orders.map(([id]) => id)).toEqual([1, 2]);
});

test.each([
  [{ executable: 'no-such-dbt' }, /"no-such-dbt" cannot start.*Install dbt/],
  [{ target: 'absent' }, /exited with status 2.*does not have a target named 'absent'/s],
  // As when a selector matches nothing.
  [{ executable: 'true' }, /dbt exited with status 0/],
])('with %j, a task fails with the cause', async (options, message) => {
  const { tasks } = await ran(modelsOf({ select: 'raw_orders', ...options }));
  expect(tasks['dbt.raw_orders'].error).toMatch(message);
});
