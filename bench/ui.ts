// Prints the time from opening each view in a fresh browser until its data is on the page. Build first.
// Usage: npm run bench:ui [-- --scale 0.1]
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Browser } from 'playwright-core';
import { freePort } from '../src/server/ports.js';
import { launchChromium } from '../test/web/chromium.js';
import { onStage } from './stage.js';
import { BLOCKED_RUNS, dagFile, day } from './ui-dags.js';

const LOADS = 5;
const { values } = parseArgs({ options: { scale: { type: 'string', default: '1' } } });
const scaled = (size: number) => Math.ceil(size * Number(values.scale));
const sizes = { dags: scaled(200), runs: scaled(3000), items: scaled(10_000), logLines: scaled(100_000) };

const long = `/dags/long/runs/${day(sizes.runs - 1)}`;
const wide = `/dags/wide/runs/${day(0)}`;
/** Each view, with an element that is there only once its data is. */
const VIEWS = [
  ['a page with no data', '/no-such-page', '.empty'],
  [`${sizes.dags} DAGs: overview`, '/', '.strip a'],
  [`${sizes.dags} DAGs: attention`, '/', '.need .blocks'],
  [`${sizes.dags} DAGs: a family`, '/?family=tenant', '.strip a'],
  [`${sizes.dags} DAGs: one day`, `/?day=${day(0)}`, '.strip a'],
  [`${sizes.runs} runs: grid`, '/dags/long', '.grid-row a'],
  [`${sizes.runs} runs: grid, half way back`, `/dags/long?to=${day(Math.floor(sizes.runs / 2))}`, '.grid-row a'],
  [`${sizes.runs} runs: calendar`, '/dags/long/calendar', '.days .glyph'],
  [`${sizes.runs} runs: trends`, '/dags/long/trends', '.point'],
  ['60 tasks: graph', long, '.node[data-state=success]'],
  ['60 tasks: timeline', `${long}?view=timeline`, '.timeline .span'],
  [`${sizes.items} items: graph`, wide, '.node[data-state=success] [aria-label="Items of double"]'],
  [`${sizes.items} items: list`, `${wide}/tasks/double`, '.item-key'],
  [`${sizes.logLines} log lines`, `${wide}/tasks/list`, `.line[data-number="${sizes.logLines}"]`],
] as const;

/** A fresh profile keeps Chromium busy for over a second, which is not the page's doing. Waits at most five. */
async function untilIdle(): Promise<void> {
  const busy = () => cpus().reduce((sum, { times }) => sum + times.user + times.sys, 0);
  for (let looks = 0; looks < 25; looks++) {
    const before = busy();
    await sleep(200);
    if (busy() - before < 60) return;
  }
}

async function timeToUsable(browser: Browser, url: string, selector: string): Promise<number> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await untilIdle();
  await page.goto(url, { waitUntil: 'commit' });
  const found = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector);
  const ms = (await found.jsonValue()) as number;
  await page.close();
  return Math.round(ms);
}

await onStage({ 'dags/all.js': dagFile(sizes) }, async ({ client, start, deploy, untilSucceeded, atEnd }) => {
  console.error('Seeding', sizes);
  await start('worker');
  await deploy();
  // So many new Schedules and first runs at once can keep a small server from answering for a Schedule in time.
  await untilSucceeded(sizes.dags);
  await client.backfill('broken', { from: day(0), to: day(BLOCKED_RUNS - 1) });
  await client.backfill('blocked', { from: day(0), to: day(BLOCKED_RUNS - 1) });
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
  atEnd(() => browser.close());
  // A browser's first page also pays for its start.
  await timeToUsable(browser, `http://127.0.0.1:${port}/no-such-page`, '.empty');

  const results: Record<string, object> = {};
  for (const [name, path, selector] of VIEWS) {
    console.error(`Loading ${name}`);
    const times: number[] = [];
    while (times.length < LOADS) times.push(await timeToUsable(browser, `http://127.0.0.1:${port}${path}`, selector));
    results[name] = { 'first (ms)': times[0], 'median (ms)': times.toSorted((a, b) => a - b)[Math.floor(LOADS / 2)] };
  }
  console.table(results);
});
