import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { describe, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { scratchFolder } from '../support/folder.js';
import { testClient } from '../support/client.js';
import { testProject } from '../support/project.js';
import { testServer } from '../support/server.js';

const server = await testServer();

/** A project with a copy of an example, in whose DAG file each key of `edits` has become its value. */
function example(name: string, edits: Record<string, string> = {}) {
  const data = scratchFolder();
  const project = testProject({ server, env: { EXAMPLE_DATA: data } });
  for (const folder of [name, 'shared'])
    cpSync(packagePath('examples', folder), join(project.dags, folder), { recursive: true });
  let source = readFileSync(join(project.dags, name, 'dag.ts'), 'utf8');
  for (const [text, replacement] of Object.entries(edits)) {
    if (!source.includes(text)) throw new Error(`The example ${name} no longer has: ${text}`);
    source = source.replace(text, replacement);
  }
  project.write({ [`dags/${name}/dag.ts`]: `import { record, records } from 'records'; ${source}` });
  return { ...project, data, path: `dags/${name}` };
}

const backfill = (dagId: string, ...flags: string[]) =>
  server.temporal(
    ...['schedule', 'backfill', '--schedule-id', dagId],
    ...['--start-time', '2024-10-02T00:00:00Z', '--end-time', '2024-10-03T00:00:00Z', ...flags],
  );

function summariesIn(data: string) {
  const database = new Database(join(data, 'daily_demo.db'));
  try {
    return database
      .prepare("SELECT count, total FROM summaries WHERE interval_start < '2024-11' ORDER BY interval_start")
      .raw()
      .all();
  } finally {
    database.close();
  }
}

const OCTOBER = { from: '2024-10-01', to: '2024-10-31' };
const SUMMARIES = [
  [2, 10],
  [1, 7],
];

describe.concurrent('on a real server', () => {
  test('a live Schedule starts the run for the minute just ended', async ({ expect }) => {
    const project = testProject({
      server,
      files: {
        'dags/minutely.ts': `import { dag, task } from 'tempodag';
          import { record } from 'records';
          const note = task({ id: 'note', run: ({ interval }) => record({ start: +interval.start, end: +interval.end }) });
          export default dag({ id: 'minutely', schedule: '* * * * *', start: '2024-01-01', tasks: [note] });`,
      },
    });
    await Promise.all([project.worker(), project.json('deploy')]);
    const deployedAt = Date.now();
    const live = () => project.records().find(({ end }) => end > deployedAt);
    await expect.poll(live).toBeDefined();

    const { start, end, at } = live();
    expect([end - start, end - deployedAt <= 60_000, at >= end]).toEqual([60_000, true, true]);
    expect((await project.json('status', 'minutely', new Date(start).toISOString())).kind).toBe('scheduled');
    expect(await server.temporal('schedule', 'describe', '--schedule-id', 'minutely', '-o', 'json')).toContain(
      `"scheduleTime": "${new Date(end).toISOString().replace('.000', '')}"`,
    );
  });

  test("daily_demo has one row a day after each backfill by Temporal's CLI", async ({ expect }) => {
    const project = example('daily_demo');
    const [client] = await Promise.all([
      testClient(project),
      project.worker([project.path]),
      project.json('deploy', project.path),
    ]);
    for (const rerun of [0, 1]) {
      await backfill('daily_demo', '--overlap-policy', 'AllowAll');
      const runs = Array(2).fill({ state: 'success', kind: 'backfill', rerun });
      await expect.poll(() => client.runs({ dagId: 'daily_demo', ...OCTOBER })).toMatchObject(runs);
      expect(summariesIn(project.data)).toEqual(SUMMARIES);
    }
  });

  test('so it has when its task commits, throws and is retried', async ({ expect }) => {
    const project = example('daily_demo', {
      "id: 'daily_demo'": "id: 'retried'",
      "retryDelay: '1m'": "retryDelay: '10ms'",
      'run: ({ interval }) =>': 'run: async ({ interval, attempt }) => { const summary = await',
      'return summary;\n    }),':
        "return summary; }); if (attempt === 1) throw new Error('after the commit'); return summary; },",
    });
    const [client] = await Promise.all([
      testClient(project),
      project.worker([project.path]),
      project.json('deploy', project.path),
    ]);
    await backfill('retried', '--overlap-policy', 'AllowAll');
    await expect
      .poll(() => client.runs({ dagId: 'retried', ...OCTOBER }))
      .toMatchObject(Array(2).fill({ state: 'success' }));
    expect((await client.status('retried', '2024-10-01')).tasks.calculate.attempts).toBe(2);
    expect(summariesIn(project.data)).toEqual(SUMMARIES);
  });

  test('a backfill that names no interval brings a warning', async ({ expect }) => {
    const project = example('daily_demo', { "id: 'daily_demo'": "id: 'early'", "'2024-10-01'": "'2024-11-01'" });
    const [worker] = await Promise.all([project.worker([project.path]), project.json('deploy', project.path)]);
    await backfill('early');
    // Temporal fires nothing for such a range, so the keeper learns of it with the next firing.
    await server.temporal('schedule', 'trigger', '--schedule-id', 'early');
    const warning = /^warning: early: .*ran nothing/ms;
    await expect.poll(() => worker.output.stderr).toMatch(warning);
    for (const command of [['dags'], ['runs', 'early'], ['deploy', project.path]]) {
      expect((await project.cli(...command, '--json')).stderr).toMatch(warning);
    }
  });

  test('in revenue, a slow extract_payments does not hold back clean_orders', async ({ expect }) => {
    const project = example('revenue', {
      "run: () => readSample('payments')": `async run() {
        while (records().length === 0) await new Promise((resolve) => setTimeout(resolve, 20));
        return readSample('payments');
      }`,
      '[...new Map(inputs.orders': "record({ task: 'clean_orders' }) ?? [...new Map(inputs.orders",
    });
    const { state, tasks } = await project.json('run', project.path);
    expect(state).toBe('success');
    expect(tasks.clean_orders.startedAt < tasks.extract_payments.endedAt).toBe(true);
    const all = Object.values(tasks);
    const runningAt = (time: string) => all.filter(({ startedAt, endedAt }) => startedAt <= time && time < endedAt);
    expect(Math.max(...all.map(({ startedAt }) => runningAt(startedAt).length))).toBeOneOf([2, 3]);
  });

  test('in revenue, an order_id that is a string fails clean_orders, and nothing below it runs', async ({ expect }) => {
    const project = example('revenue', { 'order_id: Number(order_id),\n        day': 'order_id, day' });
    const { code, stdout } = await project.cli('run', project.path, '--json');
    expect(code).toBe(1);
    expect(JSON.parse(stdout).tasks).toMatchObject({
      clean_orders: { state: 'failed', error: expect.stringContaining('[0].order_id') },
      clean_payments: { state: 'success' },
      aggregate_revenue: { state: 'upstream_failed', attempts: 0 },
      load_dashboard: { state: 'upstream_failed', attempts: 0 },
    });
  });
});
