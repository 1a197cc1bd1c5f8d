import { dag, NonRetryableError, sensor, task, type Context, type Task } from 'tempodag';
import { inDatabase, select, selectOne, upsert, type Db } from '../shared/database.js';
import { readDelivery } from '../shared/inbox.js';
import { exportOf, fetchSettlement, type SettlementFile } from './systems.js';
import { JOINS, REPORTS, SINKS, SOURCES } from './tables.js';

/** Each logical date has a working database of its own. Tasks pass on only counts; the rows stay there. */
const inWorkspace = <Result>(date: Context['logicalDate'], work: (db: Db) => Result) =>
  inDatabase(`payments/${date.toISODate()}`, work);

/** A task that builds one table from a query, replacing it if a retry or rerun finds it there. */
function model(id: string, after: Task[], query: string) {
  const table = id.replace('.', '_');
  return task({
    id,
    after,
    run: ({ logicalDate }) =>
      inWorkspace(logicalDate, (db) => {
        db.exec(`DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} AS ${query}`);
        return selectOne<{ rows: number }>(db, `SELECT count(*) AS rows FROM ${table}`);
      }),
  });
}

const settlementFile = sensor({
  id: 'settlement_file',
  every: '5m',
  timeout: '4h',
  run: ({ interval }) => fetchSettlement(interval),
});

const sources = SOURCES.map((source) => {
  const extract = task({
    id: `extract.${source}`,
    inputs: { file: settlementFile },
    run: ({ inputs, interval, logicalDate }) => {
      const rows =
        source === 'settlement' ? readDelivery<SettlementFile>(inputs.file).rows : exportOf(source, interval);
      return inWorkspace(logicalDate, (db) => {
        db.exec(`DROP TABLE IF EXISTS extract_${source}; CREATE TABLE extract_${source} (order_id, merchant, amount)`);
        return { rows: upsert(db, `extract_${source}`, rows) };
      });
    },
  });
  const clean = model(
    `clean.${source}`,
    [extract],
    `SELECT order_id, lower(trim(merchant)) AS merchant, CAST(round(amount * 100) AS INTEGER) AS cents
     FROM extract_${source}`,
  );
  const dedupe = model(`dedupe.${source}`, [clean], `SELECT DISTINCT * FROM clean_${source}`);
  const validate = task({
    id: `validate.${source}`,
    after: [dedupe],
    run: ({ logicalDate }) =>
      inWorkspace(logicalDate, (db) => {
        const query = `SELECT order_id FROM dedupe_${source} GROUP BY order_id HAVING count(*) > 1 OR min(cents) <= 0`;
        const orders = select<{ order_id: string }>(db, query).map(({ order_id }) => order_id);
        if (orders.length > 0) throw new NonRetryableError(`${source} has rows that conflict`, { details: { orders } });
        return selectOne<{ cents: number }>(db, `SELECT total(cents) AS cents FROM dedupe_${source}`);
      }),
  });
  return [source, validate] as const;
});
const validated = new Map(sources);

const controlTotal = task({
  id: 'validate.control_total',
  inputs: { file: settlementFile, loaded: validated.get('settlement')! },
  run: ({ inputs: { file, loaded } }) => {
    const { controlCents } = readDelivery<SettlementFile>(file);
    if (loaded.cents !== controlCents)
      throw new NonRetryableError(`The settlement file adds up to ${loaded.cents}, and says ${controlCents}`);
  },
});

const joins = new Map(
  JOINS.map(([left, right]) => [
    `${left}_${right}`,
    model(
      `join.${left}_${right}`,
      [left, right].map((source) => (source === 'settlement' ? controlTotal : validated.get(source)!)),
      `SELECT order_id, a.merchant, a.cents, b.cents AS other_cents
       FROM dedupe_${left} a LEFT JOIN dedupe_${right} b USING (order_id)`,
    ),
  ]),
);

const reports = new Map(
  Object.entries(REPORTS).map(([name, report]) => [
    name,
    model(
      `aggregate.${name}`,
      report.joins.map((join) => joins.get(join)!),
      `SELECT merchant, count(*) AS orders, sum(cents) AS cents
       FROM (${report.joins.map((join) => `SELECT * FROM join_${join}`).join(' UNION ALL ')})
       WHERE ${report.where} GROUP BY merchant`,
    ),
  ]),
);

const sinks = Object.entries(SINKS).map(([sink, names]) =>
  task({
    id: `sink.${sink}`,
    after: names.map((name) => reports.get(name)!),
    run: ({ logicalDate }) => {
      const day = logicalDate.toISODate();
      const rows = inWorkspace(logicalDate, (db) =>
        names.flatMap((name) =>
          select<object>(db, `SELECT ? AS day, ? AS report, * FROM aggregate_${name}`, day, name),
        ),
      );
      return inDatabase('reconciliation', (db) => {
        db.exec(
          `CREATE TABLE IF NOT EXISTS ${sink} (day TEXT, report TEXT, merchant TEXT, orders INTEGER, cents INTEGER)`,
        );
        db.prepare(`DELETE FROM ${sink} WHERE day = ?`).run([day]);
        return { rows: upsert(db, sink, rows) };
      });
    },
  }),
);

export default dag({
  id: 'payments_reconciliation',
  description: 'Matches orders, payments, refunds and chargebacks against what the bank settled',
  owner: 'payments',
  tags: ['finance'],
  schedule: '0 2 * * *',
  timezone: 'Asia/Kolkata',
  start: '2018-07-01',
  maxActiveRuns: 4,
  maxParallel: 8,
  defaults: { retries: 3, retryDelay: '30s', retryBackoff: 2, timeout: '15m' },
  tasks: sinks,
});
