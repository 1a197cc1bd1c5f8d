import { dag, task } from 'tempodag';
import { upsert } from '../shared/database.js';
import { ordersIn } from '../shared/generate.js';
import { inWarehouse, warehouse } from './warehouse.js';

const loadOrders = task({
  id: 'load_orders',
  pool: warehouse,
  // Fresh orders go ahead of reports.
  priority: 10,
  run: ({ interval }) => inWarehouse((db) => ({ orders: upsert(db, 'orders', ordersIn(interval)) })),
});

export const hourlyOrders = dag({
  id: 'hourly_orders',
  description: "Loads each hour's orders into the warehouse",
  schedule: '@hourly',
  start: '2024-10-01',
  tasks: [loadOrders],
});
