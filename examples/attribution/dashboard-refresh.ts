import { dag, onAssets, task } from 'tempodag';
import { select } from '../shared/database.js';
import { attributionTable, inWarehouse, warehouse } from './warehouse.js';

const refresh = task({
  id: 'refresh',
  pool: warehouse,
  run: ({ assetEvents, log }) => {
    for (const { asset, interval } of assetEvents) log(`${asset} is new for ${interval.start}`);
    return inWarehouse((db) => {
      db.exec(`DROP TABLE IF EXISTS dashboard;
        CREATE TABLE dashboard AS SELECT channel, sum(orders) AS orders, sum(cents) AS cents FROM attribution GROUP BY channel`);
      return select<{ channel: string; orders: number; cents: number }>(
        db,
        'SELECT * FROM dashboard ORDER BY cents DESC',
      );
    });
  },
});

export default dag({
  id: 'dashboard_refresh',
  description: 'Rebuilds the dashboard whenever attribution has changed',
  schedule: onAssets([attributionTable]),
  tasks: [refresh],
});
