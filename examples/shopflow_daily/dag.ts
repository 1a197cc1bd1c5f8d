import { join } from 'node:path';
import { dag, NonRetryableError, shell, task } from 'tempodag';
import { z } from 'zod';
import { dataPath, inDatabase, selectOne, upsert } from '../shared/database.js';
import { boundsOf, ORDERS_TABLE, ordersIn } from '../shared/generate.js';

const ingestOrders = task({
  id: 'ingest_orders',
  run: ({ interval }) =>
    inDatabase('shopflow', (db) => {
      const orders = ordersIn(interval);
      db.exec(ORDERS_TABLE);
      return { orders: upsert(db, 'orders', orders), cents: orders.reduce((sum, { cents }) => sum + cents, 0) };
    }),
});

// The script stands in for dbt. With dbt itself, the command would be
// ({ interval }) => ['dbt', 'run', '--vars', JSON.stringify(interval)].
const dbtRun = shell({
  id: 'dbt_run',
  after: [ingestOrders],
  command: () => [
    process.execPath,
    join(import.meta.dirname, '../shared/build-models.mjs'),
    dataPath('shopflow.db'),
    join(import.meta.dirname, 'models'),
  ],
  output: z.object({ stg_orders: z.int(), merchant_sales: z.int() }),
});

const qualityCheck = task({
  id: 'quality_check',
  inputs: { ingested: ingestOrders },
  after: [dbtRun],
  run: ({ inputs: { ingested }, interval }) => {
    const query = 'SELECT total(orders) AS orders, total(cents) AS cents FROM merchant_sales WHERE interval_start = ?';
    const modelled = inDatabase('shopflow', (db) => selectOne<typeof ingested>(db, query, boundsOf(interval)[0]));
    if (modelled.orders !== ingested.orders || modelled.cents !== ingested.cents) {
      throw new NonRetryableError('merchant_sales does not add up to what was ingested', {
        details: { ingested, modelled },
      });
    }
    return modelled;
  },
});

export default dag({
  id: 'shopflow_daily',
  description: 'Ingests a day of orders, builds the SQL models and checks them',
  owner: 'analytics',
  schedule: '@daily',
  start: '2024-10-01',
  // Midnight to midnight, run at 02:00, when late orders have arrived.
  delay: '2h',
  defaults: { retries: 2, retryDelay: '5m', timeout: '30m' },
  tasks: [ingestOrders, dbtRun, qualityCheck],
});
