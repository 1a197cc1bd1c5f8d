import { dag, task, waitFor } from 'tempodag';
import { dailyAttribution } from './daily-attribution.js';
import { inWarehouse, warehouse } from './warehouse.js';

// A corrected day is in seven of these windows, and each is repaired.
const week = waitFor({ id: 'week', dag: dailyAttribution, lookback: '6d' });

const roll = task({
  id: 'roll',
  after: [week],
  pool: warehouse,
  run: ({ logicalDate }) =>
    inWarehouse((db) => {
      const [first, last] = [logicalDate.minus({ days: 6 }).toISODate(), logicalDate.toISODate()];
      db.prepare('INSERT OR REPLACE INTO trend SELECT ?, sum(cents) FROM attribution WHERE day BETWEEN ? AND ?').run([
        last,
        first,
        last,
      ]);
    }),
});

export default dag({
  id: 'weekly_trend',
  description: 'Sums the last seven days, every day',
  schedule: '@daily',
  timezone: 'America/New_York',
  start: '2024-10-01',
  tasks: [roll],
});
