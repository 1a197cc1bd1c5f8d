import { renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dag, pool, python, task } from 'tempodag';
import { dbt } from 'tempodag/dbt';
import { z } from 'zod';
import { dataPath } from '../shared/database.js';
import { ordersIn } from '../shared/generate.js';

const warehouse = join(import.meta.dirname, 'warehouse');
const dataFolder = () => dirname(dataPath('shopflow', 'orders'));
// A DuckDB file takes one writer at a time, from whichever run.
const duckdb = pool('duckdb', 1);

const ingestOrders = task({
  id: 'ingest_orders',
  run({ interval }) {
    const orders = ordersIn(interval);
    const rows = orders.map(({ id, merchant, channel, cents, at }) => [id, merchant, channel, cents, at].join());
    const file = dataPath('shopflow', 'orders', `${interval.start.toISODate()}.csv`);
    // Another day's models may be reading the folder.
    writeFileSync(`${file}.part`, ['id,merchant,channel,cents,ordered_at', ...rows].join('\n'));
    renameSync(`${file}.part`, file);
    return { folder: dataFolder(), orders: orders.length, cents: orders.reduce((sum, { cents }) => sum + cents, 0) };
  },
});

const models = dbt({
  id: 'dbt',
  project: warehouse,
  after: [ingestOrders],
  env: () => ({ SHOPFLOW_DATA: dataFolder() }),
  pool: duckdb,
});

const qualityCheck = python({
  id: 'quality_check',
  call: `${import.meta.dirname}/checks.py:adds_up`,
  interpreter: join(warehouse, '.venv/bin/python'),
  inputs: { ingested: ingestOrders },
  after: [Object.values(models)],
  output: z.object({ orders: z.int(), cents: z.int() }),
  pool: duckdb,
});

export default dag({
  id: 'shopflow_daily',
  description: 'Ingests a day of orders, builds the dbt models and checks them',
  owner: 'analytics',
  schedule: '@daily',
  start: '2024-10-01',
  // Midnight to midnight, run at 02:00, when late orders have arrived.
  delay: '2h',
  // `tempodag run` has no pools.
  maxParallel: 1,
  defaults: { retries: 2, retryDelay: '5m', timeout: '30m' },
  tasks: [qualityCheck],
});
