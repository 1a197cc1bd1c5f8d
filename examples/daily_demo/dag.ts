import { dag, task } from 'tempodag';
import { z } from 'zod';
import { inDatabase, selectOne, upsert } from '../shared/database.js';
import { boundsOf } from '../shared/generate.js';
import events from './events.json' with { type: 'json' };

const Summary = z.object({ count: z.int().nonnegative(), total: z.number() });

const calculate = task({
  id: 'calculate',
  output: Summary,
  run: ({ interval }) =>
    inDatabase('daily_demo', (db) => {
      db.exec('CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, at TEXT, value INTEGER)');
      db.exec('CREATE TABLE IF NOT EXISTS summaries (interval_start TEXT PRIMARY KEY, count INTEGER, total INTEGER)');
      upsert(db, 'events', events);

      // The start is in and the end is out, so an event at midnight belongs to one day only.
      const [start, end] = boundsOf(interval);
      const query = 'SELECT count(*) AS count, coalesce(sum(value), 0) AS total FROM events WHERE at >= ? AND at < ?';
      const summary = selectOne<z.infer<typeof Summary>>(db, query, start, end);
      // Keyed by the interval, so a retry or a second backfill still leaves one row.
      upsert(db, 'summaries', [{ interval_start: start, ...summary }]);
      return summary;
    }),
});

const checkQuality = task({
  id: 'check_quality',
  inputs: { summary: calculate },
  run: ({ inputs }) => {
    if (inputs.summary.total < 0) throw new Error(`invalid summary: the total is ${inputs.summary.total}`);
  },
});

export default dag({
  id: 'daily_demo',
  description: "Counts and sums each day's events",
  schedule: '0 0 * * *',
  timezone: 'UTC',
  start: '2024-10-01',
  maxActiveRuns: 1,
  defaults: { retries: 2, retryDelay: '1m', timeout: '5m' },
  tasks: [calculate, checkQuality],
});
