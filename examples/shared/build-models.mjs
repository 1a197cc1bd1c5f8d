// Stands in for `dbt run`: node build-models.mjs DATABASE MODELS_FOLDER
// Each model is a SELECT over :start and :end. Its rows replace that interval's rows in the table of the same name.
import console from 'node:console';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import Database from 'libsql';

function buildModels(database, folder, interval) {
  const db = new Database(database);
  db.exec('PRAGMA busy_timeout = 30000');
  const built = {};
  db.transaction(() => {
    for (const file of readdirSync(folder).sort()) {
      const model = file.replace(/^\d+_|\.sql$/g, '');
      const query = `SELECT :start AS interval_start, * FROM (${readFileSync(join(folder, file), 'utf8')})`;
      db.prepare(`CREATE TABLE IF NOT EXISTS ${model} AS ${query} WHERE 0`).run(interval);
      db.prepare(`DELETE FROM ${model} WHERE interval_start = ?`).run([interval.start]);
      built[model] = db.prepare(`INSERT INTO ${model} ${query}`).run(interval).changes;
      console.log(`Built ${model}: ${built[model]} rows`);
    }
  }).immediate();
  return built;
}

// tempodag imports every module in a folder of DAGs, so a script must do nothing when it is imported.
if (process.argv[1] === import.meta.filename) {
  const { TEMPODAG_INTERVAL_START: start, TEMPODAG_INTERVAL_END: end } = process.env;
  const interval = { start: new Date(start).toISOString(), end: new Date(end).toISOString() };
  // The last line is the task's output.
  console.log(JSON.stringify(buildModels(process.argv[2], process.argv[3], interval)));
}
