// From the home page or an alert to a repair. What a page shows is compared with the command line's JSON.
import type { Locator, Page } from 'playwright-core';
import { beforeAll, test } from 'vitest';
import { testProject } from '../support/project.js';
import { open, shows, startBrowser } from './pages.js';
import { testSite } from './site.js';

/** Where it is about noon, so that some of today's hours have ended and some have not. */
const hoursEast = 12 - new Date().getUTCHours();
const NOON_ZONE = `Etc/GMT${hoursEast > 0 ? '-' : '+'}${Math.abs(hoursEast)}`;
const TODAY = new Date(Date.now() + hoursEast * 3600_000).toISOString().slice(0, 10);

const DAGS = `
import { approval, dag, params, task, waitFor } from 'tempodag';
import { gate } from 'records';
import { z } from 'zod';
const past = (id, ...tasks) => dag({ id, owner: id, schedule: '@daily', start: '2024-10-01', end: '2024-10-09', tasks });

const load = task({
  id: 'load',
  run: ({ logicalDate, rerun, metric }) => {
    if (logicalDate.day < 3 && rerun === 0) throw new Error('no such table');
    metric('rows', 10 * logicalDate.day);
  },
});
const optional = task({ id: 'announce', allowFailure: true, run: () => { throw new Error('chat is down'); } });
export default [
  past('source', optional, load),
  past('reader', waitFor({ dag: 'source' })),
  past('rates', task({ id: 'fetch', run: () => {} })),
  past('invoices', waitFor({ id: 'rates', dag: 'rates' })),
  past('payout', task({ id: 'send', after: [approval({ id: 'sign', message: () => 'Pay 42?' })], run: () => {} })),
  past('ledger', task({ id: 'post', run: () => {} })),
  past('close', task({ id: 'sum', after: [waitFor({ dag: 'ledger', onChange: 'flag' })], run: () => {} })),
  past('audit', task({ id: 'count', inputs: { given: params(z.object({ most: z.number().default(1) })) }, run: ({ inputs, warn }) => warn('over ' + inputs.given.most) })),
  past('prices', task({ id: 'fetch', run: () => {} })),
  past('quotes', waitFor({ dag: 'prices' })),
  dag({ id: 'hourly', schedule: '@hourly', start: '${TODAY}', timezone: '${NOON_ZONE}', tasks: [task({ id: 'tick', run: () => {} })] }),
  dag({ id: 'slow', owner: 'slow', schedule: '@daily', start: '2024-10-01', deadline: '1s', tasks: [task({ id: 'hold', run: ({ signal }) => gate('never', signal) })] }),
];
`;

let site: Awaited<ReturnType<typeof testSite>>;
let url: string;

beforeAll(async () => {
  [site] = await Promise.all([testSite({ 'dags/all.ts': DAGS }), startBrowser()]);
  ({ url } = await site.serve());
});

const day = (number: number) => `2024-10-0${number}`;
const needs = (page: Page) => page.getByRole('region', { name: 'Needs attention' });
const attributes = (some: Locator, name: string) =>
  some.evaluateAll((elements, wanted) => elements.map((element) => element.getAttribute(wanted)), name);

/** Each item's kind, cause and dates, and those of the runs below it. */
const itemsOn = (page: Page) =>
  needs(page)
    .locator('.need')
    .evaluateAll((items) =>
      items.map((item) => {
        const times = (selector: string) =>
          Array.from(item.querySelectorAll(selector), (time) => time.getAttribute('datetime'));
        const [kind, message] = ['.badge', '.cause'].map((selector) => item.querySelector(selector).textContent);
        return { kind, message, dates: times('.subject time'), blocks: times('.blocks time') };
      }),
    );

async function itemsInJson(owner: string) {
  const items = await site.project.json('attention', '--owner', owner);
  return items.map(({ kind, message, logicalDate, lastLogicalDate, blocks }) => ({
    kind,
    message,
    dates: [...new Set([logicalDate, lastLogicalDate])],
    blocks: blocks.map((run) => run.logicalDate),
  }));
}

async function backfill(dagId: string, from: number, to: number) {
  const { id } = await site.client.backfill(dagId, { from: day(from), to: day(to) });
  await site.client.waitForBackfill(dagId, id);
}

test.concurrent('failures behind later successes are one item, and one rerun frees what waits', async (context) => {
  const { expect } = context;
  await backfill('source', 1, 4);
  await site.client.backfill('reader', { from: day(1), to: day(2) });
  const { page, press, link, dialog } = await open(`${url}/?owner=source`, context);
  await shows(needs(page), 'Holds up 2 runs of reader');
  await shows(needs(page), 'load failed: no such table');
  expect(await itemsOn(page)).toEqual(await itemsInJson('source'));
  await press('Failing 1');
  await link('2 failed, of all dates').waitFor();

  await link('See load in source 2024-10-01').click();
  await shows(page.getByRole('log'), 'no such table');
  await link('announce: allowed failure').waitFor();
  await link('source').click();
  await page.getByRole('button', { name: '2024-10-05 to 2024-10-09: 5 dates never ran' }).waitFor();
  await link('announce, 2024-10-04: allowed failure').waitFor();
  const runs = await site.project.json('runs', 'source');
  expect(await attributes(page.locator('.grid-head a'), 'data-state')).toEqual(runs.map(({ state }) => state));
  await link('Dependencies').click();
  await page.locator('.node[data-state=blocked]', { hasText: 'reader' }).waitFor();

  await page.goBack();
  await page.getByText('Needs attention').click();
  await press('Rerun');
  await press('Rerun 2 runs', dialog);
  await needs(page).waitFor({ state: 'detached' });
  for (const date of [1, 2]) expect((await site.client.wait('reader', day(date))).state).toBe('success');
  expect(await itemsInJson('reader')).toEqual([]);

  await link('Trends').click();
  await link('rows of load, 2024-10-01: 10').waitFor();
  const stats = await site.project.json('stats', 'source');
  expect(await attributes(page.getByRole('region', { name: 'rows of load' }).getByRole('link'), 'aria-label')).toEqual(
    stats.map(({ logicalDate, tasks }) => `rows of load, ${logicalDate.slice(0, 10)}: ${tasks.load.metrics.rows}`),
  );
  await link('rows of load, 2024-10-02: 20').click();
  await shows(page.locator('h1'), day(2));
  await page.goBack();
  await link(/^The whole run, 2024-10-04/).press('ArrowLeft');
  // The focus outlasts a redrawing of the chart.
  await page.setViewportSize({ width: 900, height: 800 });
  await expect
    .poll(async () => (await page.locator('.recharts-surface').first().boundingBox()).width)
    .toBeLessThan(900);
  await page.keyboard.press('Enter');
  await shows(page.locator('h1'), day(3));
});

test.concurrent('a wait for an old date of another DAG leads to that date, and to its backfill', async (context) => {
  const { expect } = context;
  await site.run('rates', day(9));
  await site.client.trigger('invoices', { date: day(1) });
  const { page, press, link, dialog } = await open(`${url}/dags/invoices/runs/2024-10-01T00:00:00.000Z`, context);
  await link('See that date of rates').waitFor();
  const [sentence] = (await site.project.json('why', 'invoices', day(1))).message.split('; see `');
  await shows(page, `${sentence}. See that date`);
  await link('See that date of rates').click();
  await shows(page, 'There is no such run');
  await shows(page, 'run it with “Backfill”');

  await link('DAGs').click();
  await page.getByLabel('Owner').selectOption('invoices');
  await shows(needs(page), 'Holds up 1 run of invoices');
  await expect.poll(() => itemsOn(page)).toEqual(await itemsInJson('invoices'));
  await press('Backfill rates');
  await press('Start 1 run', dialog);
  await shows(page, '1 of 1 finished');
  expect((await site.client.wait('invoices', day(1))).state).toBe('success');
  await page.goBack();
  await shows(needs(page), 'Nothing needs attention');
});

test.concurrent(
  'an approval is given from the home page, and a rejection that comes too late is told so',
  async (context) => {
    const { expect } = context;
    await site.client.trigger('payout', { date: day(1) });
    const { page, press, dialog } = await open(`${url}/?owner=payout`, context);
    await shows(needs(page), 'Pay 42?');
    expect(await itemsOn(page)).toEqual(await itemsInJson('payout'));
    await press('Reject');
    await shows(dialog, 'Pay 42?');
    await site.client.approve('payout', day(1), 'sign', { by: 'Bo' });
    await shows(page, 'Nothing needs attention');
    await press('Reject', dialog);
    await dialog.getByRole('alert').waitFor();
    await press('Close', dialog);

    await site.client.trigger('payout', { date: day(2) });
    await press('Approve');
    await shows(dialog, 'Pay 42?');
    await press('Approve', dialog);
    await dialog.waitFor({ state: 'detached' });
    await site.client.wait('payout', day(2));
    const { tasks } = await site.project.json('status', 'payout', day(2));
    expect(tasks).toMatchObject({
      sign: { decision: { action: 'approved', by: 'web UI' } },
      send: { state: 'success' },
    });
  },
);

test.concurrent(
  'a rerun says that it leaves a close stale, which every view shows until it is repaired',
  async (context) => {
    const { expect } = context;
    await backfill('ledger', 1, 1);
    await backfill('close', 1, 1);
    const { page, press, link, dialog } = await open(`${url}/dags/ledger/runs/${day(1)}`, context);
    await press('Rerun');
    await shows(dialog, '1 run of close will stay stale');
    await press('Rerun', dialog);
    await dialog.waitFor({ state: 'detached' });
    await site.client.wait('ledger', day(1));

    await link('DAGs').click();
    await page.getByLabel('Owner').selectOption('close');
    await shows(needs(page), 'It is stale');
    const items = await itemsInJson('close');
    await expect.poll(() => itemsOn(page)).toEqual(items);
    await link('1 stale, of all dates').click();
    await link(/^2024-10-01: stale/).waitFor();
    await link('Calendar').click();
    await press('2024-10-01: 1 stale, 1 success');
    await link('Open the run').click();

    const stale = await site.project.json('stale', 'close');
    expect(await (await fetch(`${url}/api/stale?dagId=close`)).json()).toEqual(stale);
    const cause = link('ledger 2024-10-01 to 2024-10-02');
    await cause.waitFor();
    const [{ start, end }] = stale[0].stale;
    expect(await attributes(cause.locator('time'), 'datetime')).toEqual([start, end]);
    await press('Repair');
    await press('Repair 1 run', dialog);
    await cause.waitFor({ state: 'detached' });
    expect(await site.client.wait('close', day(1))).toMatchObject({ state: 'success', rerun: 1 });
    expect(await site.client.stale('close')).toEqual([]);
  },
);

test.concurrent('a backfill takes params, and the warning that it ends with is accepted', async (context) => {
  const { page, press, dialog } = await open(`${url}/dags/audit`, context);
  await press('Backfill');
  for (const end of ['From', 'To']) await dialog.getByLabel(end, { exact: true }).fill(day(1));
  await dialog.getByLabel('Give every run these params').check();
  await dialog.getByLabel('most').fill('7');
  await press('Start 1 run', dialog);
  await page.getByText('Needs attention').click();
  await shows(needs(page), 'count warns: over 7');
  await press('Accept');
  await press('Mark as success', dialog);
  await needs(page).waitFor({ state: 'detached' });
  context.expect(await site.client.attention({ dagId: 'audit' })).toEqual([]);
});

test.concurrent('a run that a pause keeps stale is repaired by resuming its DAG', async (context) => {
  await backfill('prices', 1, 1);
  await backfill('quotes', 1, 1);
  await site.client.pause('quotes');
  await site.client.rerun('prices', day(1), {});
  const { page, press, dialog } = await open(`${url}/?owner=quotes`, context);
  await press('Resume');
  await press('Resume', dialog);
  await shows(needs(page), 'Nothing needs attention');
  await context.expect.poll(() => site.client.status('quotes', day(1))).toMatchObject({ state: 'success', rerun: 1 });
});

test.concurrent(
  'the overview finds a late DAG, and today’s cell backfills the hours that have ended',
  async (context) => {
    const { expect } = context;
    const { page, press, link, dialog } = await open(url, context);
    await press('Late 1');
    await expect.poll(() => page.locator('.dags .name').allTextContents()).toEqual(['slow']);
    await page.getByRole('button', { name: /^All/ }).click();
    await link('hourly').click();
    await link('Calendar').click();
    await page.getByRole('button', { name: TODAY }).click();
    await press('Backfill the day');
    const [{ count }] = await site.client.unrun({ dagId: 'hourly', date: TODAY });
    await shows(dialog, `${count} intervals will run`);
  },
);

test('a DAG of another project is named as such, and says that no worker serves it', async (context) => {
  const dags = `import { dag, task } from 'tempodag';
    export default dag({ id: 'theirs', tasks: [task({ id: 'one', run: () => {} })] });`;
  await testProject({ server: site.server, name: 'neighbour', files: { 'dags/all.ts': dags } }).json('deploy');
  const { page, press, link, dialog } = await open(`${url}/?search=theirs`, context);
  await shows(page.getByRole('table'), 'of the project neighbour');
  await link('theirs').click();
  await press('Trigger');
  await shows(dialog.getByRole('alert'), 'No worker is running for the project "neighbour"');
});
