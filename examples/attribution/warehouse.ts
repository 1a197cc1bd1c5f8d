import { asset, pool } from 'tempodag';
import { inDatabase, type Db } from '../shared/database.js';
import { ORDERS_TABLE } from '../shared/generate.js';

/** At most two tasks use the warehouse at once, across all three DAGs. */
export const warehouse = pool('warehouse', 2);

export const attributionTable = asset('warehouse/attribution');

export function inWarehouse<Result>(work: (db: Db) => Result): Result {
  return inDatabase('warehouse', (db) => {
    db.exec(`${ORDERS_TABLE};
      CREATE TABLE IF NOT EXISTS attribution (day TEXT, channel TEXT, orders INTEGER, cents INTEGER)`);
    return work(db);
  });
}
