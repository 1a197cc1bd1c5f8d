// Prints the time from opening each view in a fresh browser until its data is on the page. Build first.
// Usage: npm run bench:ui [-- --scale 0.1]
import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { execaNode } from 'execa';
import type { Browser } from 'playwright-core';
import { connect } from '../src/client/index.js';
import { packagePath } from '../src/package-path.js';
import { freePort } from '../src/server/ports.js';
import { startServer } from '../src/server/server.js';
import { launchChromium } from '../test/web/chromium.js';
import { dagFile, day } from './ui-dags.js';

const LOADS = 5;
const { values } = parseArgs({ options: { scale: { type: 'string', default: '1' } } });
const scaled = (size: number) => Math.ceil(size * Number(values.scale));
const sizes = { dags: scaled(200), runs: scaled(3000), items: scaled(10_000), logLines: scaled(100_000) };

const long = `/dags/long/runs/${day(sizes.runs - 1)}`;
const wide = `/dags/wide/runs/${day(0)}`;
/** Each view, with an element that is there only once its data is. */
const VIEWS = [
  [`${sizes.dags} DAGs: overview`, '/', '.strip a'],
  [`${sizes.dags} DAGs: one day`, `/?day=${day(0)}`, '.strip a'],
  [`${sizes.runs} runs: grid`, '/dags/long', '.grid-row a'],
  [`${sizes.runs} runs: grid, half way back`, `/dags/long?to=${day(Math.floor(sizes.runs / 2))}`, '.grid-row a'],
  [`${sizes.runs} runs: calendar`, '/dags/long/calendar', '.days a'],
  ['60 tasks: graph', long, '.node[data-state=success]'],
  ['60 tasks: timeline', `${long}?view=timeline`, '.timeline .span'],
  [`${sizes.items} items: graph`, wide, '.node .counts'],
  [`${sizes.items} items: list`, `${wide}/tasks/double`, '.item-key'],
  [`${sizes.logLines} log lines`, `${wide}/tasks/list`, `.line[data-number="${sizes.logLines}"]`],
] as const;

async function timeToUsable(browser: Browser, url: string, selector: string): Promise<number> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(url, { waitUntil: 'commit' });
  const found = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector);
  const ms = (await found.jsonValue()) as number;
  await page.close();
  return Math.round(ms);
}

const undo: (() => unknown)[] = [];
try {
  const dir = await mkdtemp(join(tmpdir(), 'tempodag-bench-'));
  undo.push(() => rm(dir, { recursive: true, force: true }));
  await Promise.all(['dags', 'node_modules'].map((folder) => mkdir(join(dir, folder))));
  await symlink(packagePath(), join(dir, 'node_modules/tempodag'));
  await writeFile(join(dir, 'package.json'), JSON.stringify({ name: 'bench', type: 'module' }));
  await writeFile(join(dir, 'dags/all.js'), dagFile(sizes));

  const server = await startServer({ port: await freePort(), dataDir: join(dir, 'temporal') });
  undo.push(() => server.stop());
  const { address } = server;
  const store = join(dir, 'store');
  const client = await connect({ address, store, project: 'bench' });
  undo.push(() => client.close());

  /** Starts a command, and resolves once it has printed `ready`. */
  const start = (...args: string[]) => {
    const options = { cwd: dir, env: { TEMPODAG_STORE: store }, stderr: 'inherit', reject: false } as const;
    const child = execaNode(packagePath('dist/src/cli/main.js'), [...args, '--address', address], options);
    undo.push(() => (child.kill(), child));
    return new Promise<void>((resolve, reject) => {
      child.stdout.on('data', (text) => /^ready/m.test(String(text)) && resolve());
      void child.then(() => reject(new Error(`tempodag ${args[0]} ended early.`)));
    });
  };

  console.error('Seeding', sizes);
  await start('worker');
  const { faults } = await client.deploy(join(dir, 'dags'));
  if (faults.length > 0) throw new Error(JSON.stringify(faults));
  for (const [dagId, days] of [
    ['wide', 1],
    ['long', sizes.runs],
  ] as const) {
    const { id } = await client.backfill(dagId, { from: day(0), to: day(days - 1) });
    const { succeeded } = await client.waitForBackfill(dagId, id);
    if (succeeded !== days) throw new Error(`Only ${succeeded} of ${days} runs of ${dagId} succeeded.`);
  }

  const port = await freePort();
  await start('ui', '--port', String(port));
  const browser = await launchChromium();
  undo.push(() => browser.close());
  // A browser's first page also pays for its start.
  await timeToUsable(browser, `http://127.0.0.1:${port}/no-such-page`, '.empty');

  const results: Record<string, object> = {};
  for (const [name, path, selector] of VIEWS) {
    const times: number[] = [];
    while (times.length < LOADS) times.push(await timeToUsable(browser, `http://127.0.0.1:${port}${path}`, selector));
    results[name] = { 'first (ms)': times[0], 'median (ms)': times.toSorted((a, b) => a - b)[Math.floor(LOADS / 2)] };
  }
  console.table(results);
} finally {
  for (const step of undo.reverse()) await step();
}
