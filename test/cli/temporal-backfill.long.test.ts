import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { beforeAll, describe, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { DAY } from '../../src/timetable/units.js';
import { scratchFolder, writeFiles } from '../support/folder.js';
import { testClient } from '../support/client.js';
import { runProcess, startProcess } from '../support/process.js';
import { testServer } from '../support/server.js';
import { installPacked } from './packed.js';

const DAYS = 400;
const START = Date.UTC(2024, 9, 1);
const PATIENT = { timeout: 900_000, interval: 2_000 };
const midnight = (day: number) => new Date(START + day * DAY).toISOString();

const root = scratchFolder({ 'package.json': '{}' });
const tempodag = join(root, 'node_modules', '.bin', 'tempodag');

beforeAll(async () => {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  const versions = { ...dependencies, ...devDependencies };
  await installPacked(
    root,
    ['zod', 'libsql'].map((name) => `${name}@${versions[name]}`),
  );
}, 900_000);

describe.concurrent('`temporal schedule backfill` with only a range runs each day of daily_demo once', () => {
  test.for([
    { name: 'one', ranges: [[1, DAYS]] },
    {
      name: 'back-to-back',
      ranges: [
        [1, 205],
        [206, DAYS],
      ],
    },
    { name: 'no-worker', ranges: [[1, DAYS]], early: true },
    { name: 'chasm', ranges: [[1, DAYS]], dynamicConfig: { 'history.enableCHASMSchedulerCreation': true } },
  ])('$name, with a worker killed on the way', { timeout: 1_200_000 }, async (scene, { expect }) => {
    const { name, ranges, early, dynamicConfig } = scene;
    const server = await testServer({ dynamicConfig });
    const cwd = join(root, name);
    writeFiles(cwd, { 'package.json': JSON.stringify({ name, type: 'module' }) });
    for (const folder of ['daily_demo', 'shared']) {
      cpSync(packagePath('examples', folder), join(cwd, 'dags', folder), { recursive: true });
    }
    const options = { cwd, env: { TEMPORAL_ADDRESS: server.address, EXAMPLE_DATA: cwd } };
    async function startWorker() {
      const worker = startProcess(tempodag, ['worker', 'dags/daily_demo'], options);
      await worker.waitFor(/^ready/m);
      return worker;
    }
    const deployed = await runProcess(tempodag, ['deploy', 'dags/daily_demo'], options);
    expect(deployed.code, deployed.all).toBe(0);
    const store = join(cwd, '.tempodag', 'store');
    const client = await testClient({ clientOptions: { address: server.address, project: name, store } });

    let worker = early ? undefined : await startWorker();
    for (const [first, last] of ranges) {
      const range = ['--start-time', midnight(first), '--end-time', midnight(last)];
      await server.temporal('schedule', 'backfill', '--schedule-id', 'daily_demo', ...range);
    }
    worker ??= await startWorker();

    const backfills = () => client.backfills('daily_demo');
    const succeeded = async () => (await backfills()).reduce((sum, backfill) => sum + backfill.succeeded, 0);
    await expect.poll(succeeded, PATIENT).toBeGreaterThan(5);
    await worker.kill();
    expect(await succeeded()).toBeLessThan(DAYS);
    worker = await startWorker();
    await expect.poll(backfills, PATIENT).toMatchObject(ranges.map(() => ({ state: 'success' })));

    const expected = Array.from({ length: DAYS }, (_, day) => midnight(day));
    const runs = (await client.runs({ dagId: 'daily_demo', limit: 1000 })).filter(({ kind }) => kind === 'backfill');
    expect(runs.map(({ logicalDate }) => logicalDate).sort()).toEqual(expected);
    expect(runs.filter(({ state, rerun }) => state !== 'success' || rerun !== 0)).toEqual([]);
    expect((await client.dag('daily_demo')).warnings).toEqual([]);

    // Temporal's own count, and the example's rows, which also have the day that the schedule ran.
    const query = ['--query', "WorkflowType='tempodagRun'", '-o', 'json'];
    const executions = async () => Number(JSON.parse(await server.temporal('workflow', 'count', ...query)).count);
    const all = (await client.runs({ dagId: 'daily_demo', limit: 1000 })).length;
    await expect.poll(executions).toBe(all);
    const database = new Database(join(cwd, 'daily_demo.db'));
    const rows = database.prepare('SELECT interval_start FROM summaries ORDER BY 1').raw().all();
    database.close();
    expect(rows.slice(0, DAYS).map(([start]) => new Date(start).toISOString())).toEqual(expected);
    await worker.kill();
    await server.kill();
  });
});
