import { dag, task, waitFor } from 'tempodag';
import { boundsOf } from '../shared/generate.js';
import { hourlyOrders, loadOrders } from './hourly-orders.js';
import { attributionTable, inWarehouse, warehouse } from './warehouse.js';

// Waits for every hour of the day in New York: 24 of them, or 23 or 25 when the clocks change.
// After a first deploy, `tempodag why` names the hours that are missing, and `tempodag backfill` fills them.
const allHours = waitFor({ id: 'all_hours', dag: hourlyOrders, task: loadOrders, timeout: '12h' });

const attribute = task({
  id: 'attribute',
  after: [allHours],
  pool: warehouse,
  produces: [attributionTable],
  run: ({ interval, logicalDate }) =>
    inWarehouse((db) => {
      const day = logicalDate.toISODate();
      db.prepare('DELETE FROM attribution WHERE day = ?').run([day]);
      const insert = db.prepare(`INSERT INTO attribution
        SELECT ?, channel, count(*), sum(cents) FROM orders WHERE at >= ? AND at < ? GROUP BY channel`);
      return { channels: insert.run([day, ...boundsOf(interval)]).changes };
    }),
});

export const dailyAttribution = dag({
  id: 'daily_attribution',
  description: "Credits each day's orders to the channels that brought them",
  schedule: '@daily',
  timezone: 'America/New_York',
  start: '2024-10-01',
  tasks: [attribute],
});
