import { asset, pool } from 'tempodag';
import { type Db, inDatabase } from '../shared/database.js';
import { ORDERS_TABLE } from '../shared/generate.js';

/** At most two tasks use the warehouse at once, across all the DAGs. */
export const warehouse = pool('warehouse', 2);

export const attributionTable = asset('warehouse/attribution');

export function inWarehouse<Result>(work: (db: Db) => Result): Result {
  return inDatabase('warehouse', (db) => {
    db.exec(`${ORDERS_TABLE};
      CREATE TABLE IF NOT EXISTS attribution (day TEXT, channel TEXT, orders INTEGER, cents INTEGER);
      CREATE TABLE IF NOT EXISTS trend (day TEXT PRIMARY KEY, cents INTEGER);
      CREATE TABLE IF NOT EXISTS closes (month TEXT PRIMARY KEY, cents INTEGER, signed_by TEXT)`);
    return work(db);
  });
}
