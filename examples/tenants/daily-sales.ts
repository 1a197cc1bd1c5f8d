import { dag, task, waitFor } from 'tempodag';
import { select, upsert } from '../shared/database.js';
import { boundsOf } from '../shared/generate.js';
import { ingests } from './ingest.js';
import { inWarehouse } from './warehouse.js';

// A day before a tenant joined does not wait for that tenant.
const tenants = waitFor({ id: 'tenants', dag: ingests, timeout: '12h' });

const TOTALS = `SELECT ? AS day, tenant, count(*) AS orders, sum(cents) AS cents
  FROM orders WHERE at >= ? AND at < ? GROUP BY tenant`;

const summarize = task({
  id: 'summarize',
  after: [tenants],
  run: ({ logicalDate, interval }) =>
    inWarehouse((db) => ({
      tenants: upsert(db, 'daily', select<object>(db, TOTALS, logicalDate.toISODate(), ...boundsOf(interval))),
    })),
});

export const dailySales = dag({
  id: 'daily_sales',
  description: "Sums up each tenant's day, once all its hours are in",
  schedule: '@daily',
  start: '2024-10-01',
  tasks: [summarize],
});
