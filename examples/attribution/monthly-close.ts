import { approval, dag, task, waitFor } from 'tempodag';
import { selectOne } from '../shared/database.js';
import { dailyAttribution } from './daily-attribution.js';
import { inWarehouse, warehouse } from './warehouse.js';

const allDays = waitFor({ id: 'all_days', dag: dailyAttribution });

const total = task({
  id: 'total',
  after: [allDays],
  pool: warehouse,
  run: ({ interval }) =>
    inWarehouse((db) => {
      const sum = 'SELECT coalesce(sum(cents), 0) AS cents FROM attribution WHERE day >= ? AND day < ?';
      return selectOne<{ cents: number }>(db, sum, interval.start.toISODate(), interval.end.toISODate()).cents;
    }),
});

// After a correction it is asked again, with the new figure.
const signOff = approval({
  id: 'sign_off',
  inputs: { total },
  message: ({ inputs, logicalDate }) =>
    `Close ${logicalDate.toFormat('yyyy-MM')} at $${(inputs.total / 100).toFixed(2)}?`,
});

const book = task({
  id: 'book',
  inputs: { total, signOff },
  pool: warehouse,
  run: ({ inputs, logicalDate }) =>
    inWarehouse((db) => {
      db.prepare('INSERT OR REPLACE INTO closes VALUES (?, ?, ?)').run([
        logicalDate.toFormat('yyyy-MM'),
        inputs.total,
        inputs.signOff.by,
      ]);
    }),
});

export default dag({
  id: 'monthly_close',
  description: "Books the month's total, once a person has signed it off",
  schedule: '@monthly',
  timezone: 'America/New_York',
  start: '2024-10-01',
  tasks: [book],
});
