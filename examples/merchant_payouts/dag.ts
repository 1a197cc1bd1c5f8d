import { existsSync } from 'node:fs';
import { dag, each, params, sensor, skip, task, type Context } from 'tempodag';
import { z } from 'zod';
import { dataPath, inDatabase, upsert } from '../shared/database.js';
import { ordersIn, type Order } from '../shared/generate.js';
import { deliver, readDelivery } from '../shared/inbox.js';

const fileFor = (date: Context['logicalDate']) => dataPath('inbox', `sales-${date.toISODate()}.json`);

// Stands in for the bank. Remove it, and the sensor waits for you to put the file there.
const bankUpload = task({
  id: 'bank_upload',
  run: ({ logicalDate, interval }) => deliver(fileFor(logicalDate), ordersIn(interval)),
});

const salesFile = sensor({
  id: 'sales_file',
  every: '2s',
  timeout: '10m',
  run: ({ logicalDate }) => existsSync(fileFor(logicalDate)) && fileFor(logicalDate),
});

const listMerchants = task({
  id: 'list_merchants',
  inputs: { file: salesFile },
  run: ({ inputs }) => [...new Set(readDelivery<Order[]>(inputs.file).map(({ merchant }) => merchant))].sort(),
});

// One instance for each merchant, named match[acme] and so on, each with its own state and retries.
const match = task({
  id: 'match',
  inputs: { merchant: each(listMerchants, { key: (merchant) => merchant }), file: salesFile },
  run: ({ inputs: { merchant, file } }) => {
    const sales = readDelivery<Order[]>(file).filter((order) => order.merchant === merchant);
    return { merchant, cents: sales.reduce((sum, { cents }) => sum + cents, 0) };
  },
});

const Terms = z.object({ feePercent: z.number().min(0).max(100).default(2), minimumCents: z.int().default(1000) });

// Item by item: pay[acme] starts when match[acme] ends, whatever the other merchants are doing.
const pay = task({
  id: 'pay',
  inputs: { sales: each(match), terms: params(Terms) },
  run: ({ inputs: { sales, terms }, logicalDate, idempotencyKey }) => {
    const cents = Math.round(sales.cents * (1 - terms.feePercent / 100));
    if (cents < terms.minimumCents) skip(`${cents} cents is below the minimum payout`);
    inDatabase('payouts', (db) => {
      db.exec('CREATE TABLE IF NOT EXISTS payouts (key TEXT PRIMARY KEY, day TEXT, merchant TEXT, cents INTEGER)');
      // The key is the same for every retry and rerun, so nobody is paid twice.
      upsert(db, 'payouts', [{ key: idempotencyKey, day: logicalDate.toISODate(), merchant: sales.merchant, cents }]);
    });
    return cents;
  },
});

const summarize = task({
  id: 'summarize',
  inputs: { payouts: pay },
  // A skipped payout is no reason to skip the summary. Its place in the array is then undefined.
  rule: 'none_failed',
  run: ({ inputs }) => {
    const paid = inputs.payouts?.filter((cents) => cents !== undefined) ?? [];
    return { merchants: paid.length, cents: paid.reduce((sum, cents) => sum + cents, 0) };
  },
});

export default dag({
  id: 'merchant_payouts',
  description: "Waits for the day's sales file, and pays each merchant in it",
  schedule: '@daily',
  start: '2024-10-01',
  defaults: { retries: 2 },
  tasks: [bankUpload, summarize],
});
