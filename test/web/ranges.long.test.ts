// Many dates, or many DAGs, at once.
import { beforeAll, test } from 'vitest';
import { open, shows, startBrowser } from './pages.js';
import { testSite } from './site.js';

const DAGS = `
import { dag, task } from 'tempodag';
const past = (id, ...tasks) => dag({ id, schedule: '@daily', start: '2024-10-01', end: '2024-10-09', tasks });
export default [
  dag({ id: 'wide', schedule: '@daily', start: '2024-10-01', end: '2024-10-09', intervalsPerRun: 5, tasks: [task({ id: 'copy', run: () => {} })] }),
  past('shop.a', task({ id: 'sell', run: () => {} })),
  past('shop.b', task({ id: 'sell', run: () => {} })),
];
`;

let site: Awaited<ReturnType<typeof testSite>>;
let url: string;

beforeAll(async () => {
  [site] = await Promise.all([testSite({ 'dags/all.ts': DAGS }), startBrowser()]);
  ({ url } = await site.serve());
});

const day = (number: number) => `2024-10-0${number}`;

test.concurrent(
  'a family is one row, and a range of its grid is rerun once though the answer is lost',
  async (context) => {
    const { expect } = context;
    const { id } = await site.client.backfill('shop.a', { from: day(1), to: day(3) });
    await site.client.waitForBackfill('shop.a', id);
    const { page, press, link, dialog } = await open(`${url}/?day=${day(1)}`, context);
    await shows(page.getByRole('row', { name: 'shop.*' }), '1 missing, 1 success');
    await link('shop.*').click();
    await link('shop.a').click();
    await page.getByLabel(`Choose ${day(2)}`).click();
    await page.getByLabel(`Choose ${day(3)}`).click();
    await press('Rerun these');
    await shows(dialog, '2 runs will be redone');

    // The server gets the first request, and the page gets no answer.
    let lose: () => void;
    const lost = new Promise<void>((resolve) => (lose = resolve));
    await page.route(
      /rerun$/,
      (route) =>
        route
          .fetch()
          .then(() => lost)
          .then(() => route.abort()),
      { times: 1 },
    );
    await press('Rerun 2 runs', dialog);
    await page.keyboard.press('Escape');
    await page.keyboard.press('Escape');
    lose();
    await shows(dialog.getByRole('alert'), 'does not answer');
    for (const date of [2, 3]) await site.client.wait('shop.a', day(date));
    await press('Rerun 2 runs', dialog);
    await dialog.waitFor({ state: 'detached' });
    const reruns = [1, 2, 3].map(async (date) => (await site.client.wait('shop.a', day(date))).rerun);
    expect(await Promise.all(reruns)).toEqual([0, 1, 1]);
    expect((await site.client.history({ dagId: 'shop.a' })).filter(({ action }) => action === 'rerun')).toHaveLength(1);
    await page.getByLabel('Views of the DAG').getByText('Backfills').click();
    await shows(page.getByRole('row', { name: 'rerun' }), '2 of 2 finished');
  },
);

test.concurrent('a backfill makes runs as wide as it is told, and each is one column', async (context) => {
  const { page, press, link, dialog } = await open(`${url}/dags/wide`, context);
  await press('2024-10-01 to 2024-10-09: 9 dates never ran');
  await press('Backfill these');
  await dialog.getByLabel('Intervals in a run').fill('3');
  await press('Start 9 intervals', dialog);
  await shows(page, '9 of 9 finished');
  await link('Grid').click();
  await link(/^2024-10-04 to 2024-10-06.*success.*3 intervals/).click();
  await shows(page, '2024-10-04 to 2024-10-07 (3 intervals)');
  context.expect((await site.client.runs({ dagId: 'wide' })).map(({ intervals }) => intervals)).toEqual([3, 3, 3]);
});
