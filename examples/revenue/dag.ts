import { readFile } from 'node:fs/promises';
import { dag, task } from 'tempodag';
import { z } from 'zod';
import { inDatabase, upsert } from '../shared/database.js';

const text = z.string();
const RawOrders = z.array(z.object({ order_id: text, day: text, region: text, total: text, status: text }));
const RawPayments = z.array(z.object({ payment_id: text, order_id: text, amount: text, status: text }));
const Orders = z.array(z.object({ order_id: z.int(), day: z.iso.date(), region: text, cents: z.int() }));
const Payments = z.array(z.object({ payment_id: text, cents: z.int().positive() }));

const readSample = async (name: string) =>
  JSON.parse(await readFile(new URL(`data/${name}.json`, import.meta.url), 'utf8'));
const toCents = (amount: string) => Math.round(Number(amount) * 100);

const extractOrders = task({ id: 'extract_orders', output: RawOrders, run: () => readSample('orders') });
const extractPayments = task({ id: 'extract_payments', output: RawPayments, run: () => readSample('payments') });

const cleanOrders = task({
  id: 'clean_orders',
  inputs: { orders: extractOrders },
  output: Orders,
  run: ({ inputs }) =>
    [...new Map(inputs.orders.map((order) => [order.order_id, order])).values()]
      .filter(({ status }) => status.toLowerCase() !== 'cancelled')
      .map(({ order_id, day, region, total }) => ({
        order_id: Number(order_id),
        day,
        region: region.trim().toLowerCase(),
        cents: toCents(total),
      })),
});

const cleanPayments = task({
  id: 'clean_payments',
  inputs: { payments: extractPayments },
  output: Payments,
  run: ({ inputs }) =>
    inputs.payments
      .filter(({ status }) => status.toLowerCase() === 'captured')
      .map(({ payment_id, amount }) => ({ payment_id, cents: toCents(amount) })),
});

const joinOrdersPmt = task({
  id: 'join_orders_pmt',
  inputs: { orders: extractOrders, payments: extractPayments },
  run: ({ inputs, log }) => {
    const known = new Set(inputs.orders.map(({ order_id }) => order_id));
    const matched = inputs.payments.filter(({ order_id }) => known.has(order_id));
    log(`${matched.length} of ${inputs.payments.length} payments have an order`);
    return matched.map(({ order_id, payment_id }) => ({ order_id: Number(order_id), payment_id }));
  },
});

const aggregateRevenue = task({
  id: 'aggregate_revenue',
  inputs: { orders: cleanOrders, payments: cleanPayments, links: joinOrdersPmt },
  run: ({ inputs }) => {
    const captured = new Map(inputs.payments.map(({ payment_id, cents }) => [payment_id, cents]));
    const paid = new Map<number, number>();
    for (const { order_id, payment_id } of inputs.links)
      paid.set(order_id, (paid.get(order_id) ?? 0) + (captured.get(payment_id) ?? 0));

    const rows = new Map<string, { day: string; region: string; ordered_cents: number; paid_cents: number }>();
    for (const { order_id, day, region, cents } of inputs.orders) {
      const row = rows.get(`${day} ${region}`) ?? { day, region, ordered_cents: 0, paid_cents: 0 };
      row.ordered_cents += cents;
      row.paid_cents += paid.get(order_id) ?? 0;
      rows.set(`${day} ${region}`, row);
    }
    return [...rows.values()];
  },
});

const loadDashboard = task({
  id: 'load_dashboard',
  inputs: { revenue: aggregateRevenue },
  run: ({ inputs }) =>
    inDatabase('revenue', (db) => {
      db.exec(`CREATE TABLE IF NOT EXISTS dashboard
        (day TEXT, region TEXT, ordered_cents INTEGER, paid_cents INTEGER, PRIMARY KEY (day, region))`);
      const rows = upsert(db, 'dashboard', inputs.revenue);
      return { rows, paid_cents: inputs.revenue.reduce((sum, row) => sum + row.paid_cents, 0) };
    }),
});

export default dag({
  id: 'revenue',
  description: 'Revenue by day and region, from the latest exports of orders and payments',
  schedule: '@daily',
  start: '2024-10-01',
  maxParallel: 3,
  tasks: [loadDashboard],
});
