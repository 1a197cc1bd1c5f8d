import { expect, test } from 'vitest';
import { planOf } from '../../../src/define/compile/compile.js';
import { formatFault } from '../../../src/define/compile/fault.js';
import { checkSystem, setAside } from '../../../src/define/compile/system.js';
import { asset, dag, onAssets, pool, task, waitFor } from '../../../src/index.js';

const load = (options = {}) => task({ id: 'load', run: () => {}, ...options });
const plan = (id, tasks, schedule?) => planOf(dag({ id, tasks, schedule }));
const check = (plans, deployed?) => checkSystem(plans, deployed).map(formatFault);

const orders = await plan('orders', [load()]);
const report = await plan('report', [waitFor({ dag: 'orders', task: 'load' })]);

test('a wait is sound in any order, and on a DAG that is already deployed', () => {
  expect([check([orders, report]), check([report, orders]), check([report], [orders])]).toEqual([[], [], []]);
});

test('a wait on an unknown DAG or task gets a suggestion', async () => {
  const slips = await plan('slips', [
    waitFor({ id: 'a', dag: 'order' }),
    waitFor({ id: 'b', dag: 'orders', task: 'lod' }),
  ]);
  expect(check([orders, slips])).toEqual([
    'DAG "slips", task "a": It waits for the unknown DAG "order". Did you mean "orders"?',
    'DAG "slips", task "b": It waits for "lod", which is not a task of DAG "orders". Did you mean "load"?',
  ]);
  expect(check([orders], [slips, report])).toEqual([expect.stringContaining('no task "lod"')]);
});

test('a task that a deployed DAG waits for cannot be dropped', async () => {
  const renamed = await plan('orders', [load({ id: 'ingest' })]);
  expect(check([renamed], [orders, report])).toEqual([
    expect.stringMatching(/^DAG "orders": .*DAG "report" waits for/),
  ]);
});

test('nor can it when the DAG that was to stop waiting for it has a fault of its own', async () => {
  const waits = [waitFor({ dag: 'orders', task: 'ingest' }), waitFor({ dag: 'missing' })];
  const plans = [
    await plan('orders', [load({ id: 'ingest' })]),
    await plan('report', waits),
    await plan('z', [load()]),
  ];
  const { sound, clashes } = setAside(plans, checkSystem(plans), [orders, report]);
  expect([sound.map(({ id }) => id), clashes.map(({ dagId }) => dagId)]).toEqual([['z'], ['report', 'orders']]);
});

test('a cycle through a wait and an asset is printed as its path, for the DAGs being deployed', async () => {
  const producer = await plan('a', [load({ produces: [asset('t')], after: [waitFor({ dag: 'b' })] })]);
  const consumer = await plan('b', [load()], onAssets([asset('t')]));
  expect(check([consumer], [producer])).toEqual([expect.stringMatching(/^DAG "b": .*a -> asset t -> b -> a\./)]);
  expect(check([producer, consumer])).toHaveLength(2);
});

test('one pool has one size in a deploy, which may differ from the deploy before', async () => {
  const [small, large] = [
    await plan('s', [load({ pool: pool('db', 2) })]),
    await plan('l', [load({ pool: pool('db', 4) })]),
  ];
  expect(check([small, large])[0]).toContain('The pool "db" has 2 slots here, and 4 in DAG "l".');
  expect(check([large], [small])).toEqual([]);
});
