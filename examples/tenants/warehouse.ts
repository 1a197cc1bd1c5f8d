import { type Db, inDatabase } from '../shared/database.js';

export const inWarehouse = <Result>(work: (db: Db) => Result): Result =>
  inDatabase('tenants', (db) => {
    db.exec(`CREATE TABLE IF NOT EXISTS orders (tenant TEXT, id TEXT, cents INTEGER, at TEXT, PRIMARY KEY (tenant, id));
      CREATE TABLE IF NOT EXISTS daily (day TEXT, tenant TEXT, orders INTEGER, cents INTEGER, PRIMARY KEY (day, tenant))`);
    return work(db);
  });
