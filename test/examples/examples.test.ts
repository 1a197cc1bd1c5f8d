import { readdirSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { dataPath, inDatabase, select } from '../../examples/shared/database.js';
import { checkSystem } from '../../src/define/compile/system.js';
import { loadDags } from '../../src/define/load/load.js';
import { isDag } from '../../src/define/spec/dag.js';
import { packagePath } from '../../src/base/package-path.js';
import { graphOf, simulate, simulateSystem } from '../../src/testing/index.js';
import { scratchFolder } from '../support/folder.js';
import { LONG } from '../support/long.js';

vi.stubEnv('EXAMPLE_DATA', scratchFolder());
const { dags, faults } = await loadDags(packagePath('examples'));
const modules = await Promise.all(dags.map(({ file }) => import(file)));
const example = (id) =>
  modules
    .flatMap((exports) => Object.values(exports).flat())
    .filter(isDag)
    .find((dag) => dag.id === id);
const rows = (database, sql) => inDatabase(database, (db) => select(db, sql));

async function succeed(id, options = {}) {
  const run = await simulate(example(id), options);
  expect(Object.values(run.tasks).flatMap(({ error }) => error ?? [])).toEqual([]);
  expect(run.state).toBe('success');
  return run;
}

test('every folder holds DAGs without faults', () => {
  expect([...faults, ...checkSystem(dags.map(({ plan }) => plan))]).toEqual([]);
  const folders = readdirSync(packagePath('examples')).filter((name) => !name.includes('.') && name !== 'shared');
  expect(folders.filter((name) => !dags.some(({ file }) => file.includes(`/${name}/`)))).toEqual([]);
});

test('revenue counts captured payments of orders that stand', async () => {
  await succeed('revenue');
  expect(rows('revenue', 'SELECT * FROM dashboard').map(Object.values)).toEqual([
    ['2024-10-01', 'north', 36000, 36000],
    ['2024-10-01', 'south', 7550, 7550],
    ['2024-10-02', 'south', 6000, 6000],
    ['2024-10-02', 'west', 35525, 31025],
  ]);
});

test('daily_demo leaves one row for each day however often it runs, and rejects a negative total', async () => {
  for (const date of ['2024-10-01', '2024-10-02', '2024-10-01']) await succeed('daily_demo', { date });
  expect(rows('daily_demo', 'SELECT count, total FROM summaries ORDER BY interval_start')).toEqual([
    { count: 2, total: 10 },
    { count: 1, total: 7 },
  ]);
  const negative = await simulate(example('daily_demo'), { mocks: { calculate: { count: 2, total: -10 } } });
  expect(negative.tasks.check_quality).toMatchObject({ state: 'failed', attempts: 3 });
});

test('shopflow_daily builds its models for the interval, and again with the same result', LONG, async () => {
  // The seed is built by then, and each call of dbt takes seconds.
  for (const mocks of [{}, { 'dbt.merchants': undefined }]) {
    const { tasks } = await succeed('shopflow_daily', { date: '2024-10-01', mocks });
    expect(tasks.quality_check).toMatchObject({ output: { orders: 288 }, metrics: { orders: 288 } });
  }
});

test('merchant_payouts pays each merchant once, and nobody below the minimum', async () => {
  const first = await succeed('merchant_payouts');
  await succeed('merchant_payouts', { date: first.logicalDate });
  expect(first.tasks.pay.items[0]).toMatchObject({ key: 'acme', state: 'success' });
  expect(rows('payouts', 'SELECT count(*) AS merchants, sum(cents) AS cents FROM payouts')).toEqual([
    first.tasks.summarize.output,
  ]);
  const none = await succeed('merchant_payouts', { params: { minimumCents: 1e9 } });
  expect(none.tasks.summarize.output).toEqual({ merchants: 0, cents: 0 });
});

test("attribution carries the hours of New York's day to the dashboard", async () => {
  for (const hour of ['03', '04', '05']) await succeed('hourly_orders', { date: `2024-10-02 ${hour}:00` });
  await succeed('daily_attribution', { date: '2024-10-02' });
  const { tasks } = await succeed('dashboard_refresh');
  expect(tasks.refresh.output.reduce((sum, { orders }) => sum + orders, 0)).toBe(24);
});

test('tenants loads each hour once through the refusals of its API, and sums up the day by tenant', async () => {
  const pauses = [];
  for (let hour = 10; hour < 20; hour++) {
    const { startedAt, endedAt } = await succeed('ingest.acme', { date: `2024-10-15 ${hour}:00` });
    pauses.push(Date.parse(endedAt) - Date.parse(startedAt));
  }
  expect(pauses.filter(Boolean)).toEqual([1000]);
  for (const dagId of ['ingest.acme', 'ingest.dunes']) await succeed(dagId, { date: '2024-10-15 10:00' });
  await succeed('daily_sales', { date: '2024-10-15' });
  expect(rows('tenants', 'SELECT day, tenant, orders FROM daily ORDER BY tenant').map(Object.values)).toEqual([
    ['2024-10-15', 'acme', 40],
    ['2024-10-15', 'dunes', 4],
  ]);
});

test('attribution carries a late order to its day, the windows over it and the close', async () => {
  const ids = ['hourly_orders', 'daily_attribution', 'weekly_trend', 'monthly_close'];
  const system = await simulateSystem(ids.map(example), { from: '2024-10-30', to: '2024-10-31' });
  await system.approve('monthly_close', '2024-10-01', 'sign_off');
  const figures = () =>
    rows('warehouse', 'SELECT day, cents FROM trend UNION ALL SELECT signed_by, cents FROM closes ORDER BY 1').map(
      ({ cents }) => cents,
    );
  const before = figures();

  writeFileSync(dataPath('late-orders.json'), JSON.stringify([{ at: '2024-10-31T15:30Z', cents: 1000 }]));
  await system.advance('25h');
  const { sign_off: signOff } = system.status('monthly_close', '2024-10-01').tasks;
  expect(signOff).toMatchObject({
    state: 'waiting',
    attempts: 2,
    message: expect.stringContaining(((before[2] + 1000) / 100).toFixed(2)),
  });
  await system.approve('monthly_close', '2024-10-01', 'sign_off');
  const after = figures();
  expect([after[0], after[1], after.at(-1)]).toEqual([before[0], before[1] + 1000, before[2] + 1000]);
});

test('payments_reconciliation has 60 tasks behind its sensor, and accounts for every order', async () => {
  const ids = Object.keys(graphOf(example('payments_reconciliation')));
  const layers = [/^extract/, /^(clean|dedupe|validate)/, /^join/, /^aggregate/, /^sink/];
  expect([ids.length, ...layers.map((layer) => ids.filter((id) => layer.test(id)).length)]).toEqual([
    61, 7, 22, 12, 14, 5,
  ]);

  const { tasks } = await succeed('payments_reconciliation', { date: '2024-10-01' });
  const [[settled], [unsettled]] = [
    rows('reconciliation', "SELECT sum(cents) AS cents FROM ledger WHERE report = 'settled'"),
    rows('reconciliation', "SELECT sum(cents) AS cents FROM exceptions WHERE report = 'unsettled'"),
  ];
  expect(unsettled.cents).toBeGreaterThan(0);
  expect(settled.cents + unsettled.cents).toBe(tasks['validate.orders'].output.cents);

  const missing = await simulate(example('payments_reconciliation'), { mocks: { settlement_file: false } });
  expect(Object.values(missing.tasks).filter(({ state }) => state === 'upstream_failed')).toHaveLength(60);
});
