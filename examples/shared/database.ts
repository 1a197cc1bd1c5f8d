import { mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import Database from 'libsql';

export type Db = Database.Database;

/** A path in the examples' data folder, whose own folder then exists. */
export function dataPath(...parts: string[]): string {
  const path = resolve(process.env.EXAMPLE_DATA || join(import.meta.dirname, '../../.tempodag/examples'), ...parts);
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

/** Runs `work` in one transaction on the database `name`, so a task that fails leaves nothing half written. */
export function inDatabase<Result>(name: string, work: (db: Db) => Result): Result {
  const db = new Database(dataPath(`${name}.db`));
  try {
    // Tasks run side by side, and SQLite has one writer at a time.
    db.exec('PRAGMA busy_timeout = 30000');
    return db.transaction(work).immediate(db);
  } finally {
    db.close();
  }
}

export function select<Row>(db: Db, sql: string, ...values: (string | number)[]): Row[] {
  return db.prepare(sql).all(values) as Row[];
}

/** For a query that gives one row, such as an aggregate. */
export function selectOne<Row>(db: Db, sql: string, ...values: (string | number)[]): Row {
  return select<Row>(db, sql, ...values)[0]!;
}

/** Inserts rows, replacing any with the same key. `table` and the rows' field names come from code, never from data. */
export function upsert(db: Db, table: string, rows: object[]): number {
  const columns = Object.keys(rows[0] ?? {});
  if (columns.length === 0) return 0;
  const insert = db.prepare(
    `INSERT OR REPLACE INTO ${table} (${columns.join(', ')}) VALUES (${columns.map((name) => `:${name}`).join(', ')})`,
  );
  for (const row of rows) insert.run(row);
  return rows.length;
}
