// What the pages say when a run, a worker or a server does not go straight on.
import { beforeAll, expect, test } from 'vitest';
import { open, shows, startBrowser } from './pages.js';
import { testSite } from './site.js';
import { freePort } from '../support/server.js';

const DAGS = String.raw`
import { asset, dag, each, onAssets, pool, task } from 'tempodag';
import { gate } from 'records';
const past = (id, ...tasks) => dag({ id, schedule: '@daily', start: '2024-10-01', end: '2024-10-09', tasks });

const first = task({ id: 'first', run: () => {} });
const stubborn = task({ id: 'stubborn', after: [first], run: ({ signal, rerun }) => rerun ? undefined : gate('never', signal) });
const tidy = task({ id: 'tidy', after: [stubborn], teardown: true, run: () => gate('tidy') });

const match = task({
  id: 'match',
  inputs: { key: each(['a', 'b', 'c'], { key: (key) => key }) },
  run: ({ inputs: { key }, rerun }) => { if (key !== 'a' && !rerun) throw new Error('no ' + key); },
});

const before = task({ id: 'before', run: ({ rerun }) => rerun ? gate('before') : undefined });
const talk = task({
  id: 'talk',
  after: [before],
  run: ({ log, rerun }) => log('10%\r\u001b[31mpass\u001b[0m ' + rerun + '\nother'),
});
const hold = task({ id: 'hold', pool: pool('disk', 1), run: ({ signal }) => gate('never', signal) });

export default [
  past('cancelled', tidy),
  past('mapped', match),
  past('talker', talk),
  past('pooled', hold),
  past('restarted', task({ id: 'copy', run: async ({ log }) => { log('copying'); await gate('copy'); } })),
  dag({ id: 'report', schedule: onAssets([asset('orders'), asset('rates')]), tasks: [first] }),
];
`;

let site: Awaited<ReturnType<typeof testSite>>;
let url: string;
const DAY = '2024-10-01';
const runOf = (dagId: string) => `${url}/dags/${dagId}/runs/${DAY}`;

beforeAll(async () => {
  [site] = await Promise.all([testSite({ 'dags/all.ts': DAGS }), startBrowser()]);
  ({ url } = await site.serve());
});

test('a cancelled run is cancelling until its teardown ends, and then only the rest is rerun', async (context) => {
  await site.client.trigger('cancelled', { date: DAY });
  const { page, press, link, dialog } = await open(runOf('cancelled'), context);
  await link('stubborn: running').waitFor();
  await press('Cancel');
  await dialog.getByRole('button', { name: 'Cancel the run' }).dblclick();
  await shows(page.locator('.heading'), /^cancelling$/);
  site.project.open('tidy');
  // The heading also holds the DAG's name.
  await link('tidy: success').waitFor();
  await shows(page.locator('.heading'), /^cancelled$/);
  await press('Rerun');
  await shows(dialog, 'will be redone');
  expect(await dialog.getByRole('listitem').allTextContents()).toEqual(['stubborn', 'tidy']);
  expect((await site.client.history({ dagId: 'cancelled' })).filter(({ action }) => action === 'cancel')).toHaveLength(
    1,
  );
});

test('only the failed items are rerun, however slowly they load, and their first pass stays as it was', async (context) => {
  await site.run('mapped', DAY);
  const { page, press, link, dialog } = await open(`${runOf('mapped')}/tasks/match?state=failed`, context);
  let release: () => void;
  const held = new Promise<void>((resolve) => (release = resolve));
  await page.route(/limit=1000/, (route) => held.then(() => route.continue()));
  await press('Rerun task');
  expect(await dialog.getByRole('button', { name: 'Rerun' }).isDisabled()).toBe(true);
  release();
  await shows(dialog, '2 tasks will be redone');
  await press('Rerun', dialog);

  await link('Show all items').waitFor();
  expect(await page.getByLabel('Item state').inputValue()).toBe('failed');
  await page.getByLabel('Pass').selectOption('First pass');
  await link('c').click();
  await shows(page.getByRole('complementary').getByRole('alert'), 'no c');
});

test('a log is searched as it is shown, and neither it nor its filter is mistaken after a rerun', async (context) => {
  await site.run('talker', DAY);
  const { page, link, log } = await open(`${runOf('talker')}/tasks/talk`, context);
  const lines = () => log.locator('.line').allTextContents();
  await expect.poll(lines).toEqual(['10%', 'pass 0', 'other']);
  await page.getByLabel('Filter lines').fill('pass ');
  await expect.poll(lines).toEqual(['pass 0']);
  await site.client.rerun('talker', DAY, { tasks: ['before'] });
  await shows(page, 'The next attempt has yet to start');
  site.project.open('before');
  await expect.poll(lines).toEqual(['pass 1']);

  await link('Timeline').click();
  const rows = () => page.locator('a.timeline-row .clipped').allTextContents();
  await page.getByLabel('Find a task').fill('TALK');
  await expect.poll(rows).toEqual(['talk']);
});

test('a wait for a pool leads to its holder, and an asset DAG names the event that it lacks', async (context) => {
  await site.client.trigger('pooled', { date: '2024-10-02' });
  await expect.poll(() => site.client.pools()).toMatchObject([{ holders: [{}] }]);
  await site.client.trigger('pooled', { date: DAY });
  const { page, link } = await open(runOf('pooled'), context);
  await link('See what holds the pool').click();
  await shows(page.getByRole('row', { name: 'running' }), '2024-10-02');
  for (const date of [DAY, '2024-10-02']) await site.client.cancel('pooled', date);

  await site.client.emitAsset('orders');
  await link('DAGs').click();
  await shows(page.getByRole('row', { name: 'report' }), /^After rates$/);
});

test('an attempt that lost its worker is drawn as having run, and its log is divided', async (context) => {
  await site.client.trigger('restarted', { date: DAY });
  const { page, log } = await open(`${runOf('restarted')}/tasks/copy?view=timeline`, context);
  await shows(log, 'copying');
  await site.worker.kill();
  await shows(page, 'No worker is running');
  site.project.open('copy');
  await site.project.worker();
  await page.getByTitle(/its worker was lost\): running/).waitFor();
  await expect
    .poll(async () => (await log.locator('.line').allTextContents()).filter(Boolean))
    .toEqual(['copying', expect.stringContaining('starts again here'), 'copying']);
});

test('a frozen Temporal and a frozen UI server are each named, and a preview recovers', async (context) => {
  const port = await freePort();
  const ui = site.project.start(['ui', '--port', String(port)]);
  await ui.waitFor(/^ready/m);
  const { page, press, dialog } = await open(`http://127.0.0.1:${port}/dags/mapped/runs/${DAY}`, context);
  await shows(page, '1 worker');

  process.kill(site.server.pid, 'SIGSTOP');
  await shows(page, 'Temporal does not answer.').finally(() => process.kill(site.server.pid, 'SIGCONT'));
  await shows(page, '1 worker');
  process.kill(ui.pid, 'SIGSTOP');
  await shows(page, 'The UI’s server does not answer.').finally(() => process.kill(ui.pid, 'SIGCONT'));

  await ui.kill();
  await press('Rerun');
  await shows(dialog.getByRole('alert'), 'does not answer');
  await site.serve({ port });
  await shows(dialog, 'will be redone');
});
