// The views that the UI benchmark opens, and the timing of one.
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser } from 'playwright-core';
import { day, RECENT_RUNS, type Sizes } from './ui-dags.js';
import { halfWay } from './ui-seed.js';

/** Each view, with an element that is there only once its data is. */
export function viewsOf(sizes: Sizes): [name: string, path: string, selector: string][] {
  const { dags, runs, items, logLines } = sizes;
  const long = `/dags/long/runs/${day(runs - 1)}`;
  const wide = `/dags/wide/runs/${day(0)}`;
  return [
    ['a page with no data', '/no-such-page', '.empty'],
    [`${dags} DAGs: overview`, '/', '.strip a'],
    [`${dags} DAGs: attention`, '/', '.need .blocks'],
    [`${dags} DAGs: a family`, '/?family=tenant', '.strip a'],
    [`${dags} DAGs: one day`, `/?day=${day(RECENT_RUNS - 1)}`, '.strip a'],
    [`${dags} DAGs: dependencies`, '/graph', '.node[data-state=blocked]'],
    [`${dags} DAGs: backfills`, '/backfills', 'td .badge'],
    [`${dags} DAGs: pools`, '/pools', '.pool'],
    [`${dags} DAGs: deploys`, '/deploys', 'td time'],
    [`${runs} dates: grid`, '/dags/long', '.grid-row a'],
    [`${runs} dates: grid, half way back`, `/dags/long?to=${day(halfWay(sizes))}`, '.grid-row a'],
    [`${runs} dates: calendar`, '/dags/long/calendar', '.days .glyph'],
    [`${runs} dates: trends`, '/dags/long/trends', '.point'],
    [`${runs} dates: history`, '/dags/long/history', 'td time'],
    ['60 tasks: graph', long, '.node[data-state=success]'],
    ['60 tasks: timeline', `${long}?view=timeline`, '.timeline .span'],
    [`${items} items: graph`, wide, '.node[data-state=success] [aria-label="Items of double"]'],
    [`${items} items: list`, `${wide}/tasks/double`, '.item-key'],
    [`${logLines} log lines`, `${wide}/tasks/list`, `.line[data-number="${logLines}"]`],
  ];
}

/** A fresh profile keeps Chromium busy for over a second, which is not the page's doing. Waits at most five. */
async function untilIdle(): Promise<void> {
  const busy = () => cpus().reduce((sum, { times }) => sum + times.user + times.sys, 0);
  for (let looks = 0; looks < 25; looks++) {
    const before = busy();
    await sleep(200);
    if (busy() - before < 60) return;
  }
}

/** Milliseconds, in a page with nothing cached. */
export async function timeToUsable(browser: Browser, url: string, selector: string): Promise<number> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await untilIdle();
  await page.goto(url, { waitUntil: 'commit' });
  const found = await page.waitForFunction((wanted) => document.querySelector(wanted) && performance.now(), selector);
  const ms = (await found.jsonValue()) as number;
  await page.close();
  return Math.round(ms);
}
