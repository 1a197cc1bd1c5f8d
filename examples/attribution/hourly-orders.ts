import { dag, task } from 'tempodag';
import { selectOne, upsert } from '../shared/database.js';
import { boundsOf, ordersIn } from '../shared/generate.js';
import { inWarehouse, warehouse } from './warehouse.js';
import { lateOrdersIn } from './late-orders.js';

export const loadOrders = task({
  id: 'load_orders',
  pool: warehouse,
  // Fresh orders go ahead of reports.
  priority: 10,
  run: ({ interval, unchanged, metric }) =>
    inWarehouse((db) => {
      const count = () =>
        selectOne<{ orders: number }>(
          db,
          'SELECT count(*) AS orders FROM orders WHERE at >= ? AND at < ?',
          ...boundsOf(interval),
        ).orders;
      const before = count();
      upsert(db, 'orders', [...ordersIn(interval), ...lateOrdersIn(interval)]);
      // Orders are only ever added, so the same count is the same data, and nothing downstream needs a repair.
      if (count() === before) unchanged();
      metric('orders', count());
    }),
});

export const hourlyOrders = dag({
  id: 'hourly_orders',
  description: "Loads each hour's orders into the warehouse",
  schedule: '@hourly',
  start: '2024-10-01',
  // A backfill loads a month at a time, and each hour is read again a day later, for orders that come late.
  intervalsPerRun: 744,
  restate: '1d',
  tasks: [loadOrders],
});
