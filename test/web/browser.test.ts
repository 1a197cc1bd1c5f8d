import { beforeAll, expect, test } from 'vitest';
import { LONG } from '../support/long.js';
import { open, shows, startBrowser } from './pages.js';
import { testSite } from './site.js';

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>';

const DAGS = `
import { approval, asset, dag, each, onAssets, params, pool, task } from 'tempodag';
import { gate } from 'records';
import { z } from 'zod';
const past = { schedule: '@daily', start: '2024-10-01', end: '2024-10-31' };

const extract = task({ id: 'extract', run: () => 3 });
const load = task({
  id: 'warehouse.load',
  inputs: { rows: extract },
  run: async ({ log, rerun }) => {
    log('pass', rerun, 'is connecting');
    if (rerun === 0) throw new Error('table is locked');
    await gate('unlocked');
    log('loaded');
  },
});
const publish = task({ id: 'warehouse.publish', after: [load], produces: [asset('orders')], run: () => {} });
export const orders = dag({ id: 'orders', ...past, timezone: 'America/New_York', tags: ['sales'], tasks: [publish] });
export const report = dag({ id: 'report', schedule: onAssets([asset('orders')]), tasks: [task({ id: 'mail', run: () => {} })] });

const markup = ${JSON.stringify(MARKUP)};
const say = task({ id: 'constructor', run: () => markup });
const shout = task({
  id: 'shout',
  inputs: { key: each(['fine', markup + '/100%'], { key: (key) => key }) },
  run: ({ inputs, log }) => {
    log(markup);
    if (inputs.key !== 'fine') throw new Error(markup);
  },
});
export const noisy = dag({ id: 'noisy', ...past, tasks: [say, shout] });

// The first day must get the slot before the others ask for it.
const turn = task({ id: 'turn', run: ({ logicalDate, signal }) => logicalDate.day > 1 ? gate('turn', signal) : undefined });
const copy = task({ id: 'copy', after: [turn], pool: pool('disk', 1), run: ({ logicalDate, signal }) => logicalDate.day > 1 ? gate('never', signal) : undefined });
export const archive = dag({ id: 'archive', ...past, tasks: [copy] });

const signOff = approval({ id: 'sign_off' });
const ship = task({ id: 'ship', after: [signOff], inputs: { given: params(z.object({ to: z.string().default('staging') })) }, run: ({ inputs }) => inputs.given.to });
export const release = dag({ id: 'release', tasks: [ship] });

const signed = (id) => dag({ id, tasks: [task({ id: 'hold', run: ({ logicalDate, signal }) => logicalDate.day > 1 ? gate('never', signal) : undefined }), approval({ id: 'sign', after: ['hold'] })] });
export const signing = ['approve', 'cancel', 'again', 'frozen'].map(signed);
const count = task({ id: 'count', run: () => { throw new Error('no rows'); } });
const agree = approval({ id: 'agree', inputs: { count }, message: ({ inputs }) => markup + ' Pay ' + inputs.count + '?' });
export const payout = dag({ id: 'payout', ...past, tasks: [task({ id: 'send', inputs: { agree }, run: ({ inputs }) => inputs.agree.note })] });
const cents = z.object({ amount: z.number().default(5).transform((n) => n * 100) });
export const charge = dag({ id: 'charge', tasks: [task({ id: 'pay', inputs: { given: params(cents) }, run: ({ inputs }) => inputs.given.amount })] });
`;

let site: Awaited<ReturnType<typeof testSite>>;
let url: string;

beforeAll(async () => {
  [site] = await Promise.all([
    testSite({ 'dags/all.ts': DAGS, 'dags/broken.ts': 'throw new Error("no such table");' }),
    startBrowser(),
  ]);
  ({ url } = await site.serve({ temporalUiUrl: 'http://localhost:8233/' }));
  await Promise.all([site.run('orders', '2024-10-01'), site.run('noisy', '2024-10-01')]);
});

test.concurrent(
  'from an alert’s link, one click reaches the log and two rerun the task, which turns green',
  async (context) => {
    const { page, press, link, dialog, log } = await open(`${url}/dags/orders/runs/2024-10-01T04:00:00.000Z`, context);
    await link(/warehouse.load failed/).click();
    await shows(log, 'pass 0 is connecting');
    await shows(log, 'table is locked');

    await press('Rerun task');
    await shows(dialog, '2 tasks will be redone');
    expect(await dialog.getByRole('listitem').allTextContents()).toEqual(['warehouse.load', 'warehouse.publish']);
    await press('Rerun', dialog);
    await shows(log, 'pass 1 is connecting');
    await link('warehouse.load: running').waitFor();
    site.project.open('unlocked');
    await shows(log, 'loaded');
    await link('warehouse.publish: success').waitFor();

    await link('Close the task').click();
    await press('Group warehouse');
    await link('warehouse.load: success').waitFor({ state: 'detached' });
    await link('Timeline').click();
    await shows(link(/extract/), 'kept from an earlier pass');
    expect(await page.getByRole('img', { name: 'on the critical path' }).count()).toBe(2);
    await page.getByLabel('Order').selectOption('Longest run first');
    await shows(page.locator('a.timeline-row').last(), 'extract');
    await page.getByLabel('Pass').selectOption('First pass');
    await link(/warehouse.load failed/).waitFor();
    expect(await link('Temporal').getAttribute('href')).toBe(
      'http://localhost:8233/namespaces/default/workflows/orders%2F2024-10-01T04%3A00%3A00.000Z',
    );

    await press('UTC');
    await shows(page.getByRole('heading', { level: 1 }), '2024-10-01 04:00');
  },
);

test.concurrent('a backfill is previewed, started, seen in its pool and cancelled', LONG, async (context) => {
  const { page, press, link, dialog } = await open(`${url}/dags/archive/calendar`, context);
  await press('2024-10-01: 1 missing');
  await press('Backfill the day');
  await dialog.getByLabel('To', { exact: true }).fill('01/10/2024');
  await shows(dialog.getByRole('alert'), '01/10/2024');
  await dialog.getByLabel('To', { exact: true }).fill('2024-10-20');
  await dialog.getByLabel('Runs at once').fill('2');
  await press('Start 20 runs');
  await shows(page, '1 of 20 finished');
  site.project.open('turn');

  await link('Pools').click();
  await shows(page, '1 of 1 slot held, 1 waiting');
  await link('Backfills').click();
  await press('Cancel');
  await press('Cancel the backfill');
  await shows(page.getByRole('cell'), /^cancelled$/);
  await context.expect
    .poll(() => site.client.backfills('archive'))
    .toMatchObject([{ state: 'cancelled', succeeded: 1, cancelled: 19 }]);
});

test.concurrent('a run is triggered with params, and its task approved', async (context) => {
  const { page, press, link, dialog } = await open(`${url}/dags/release`, context);
  await shows(page, 'No runs yet');
  await press('Trigger');
  expect(await dialog.getByLabel('to', { exact: true }).getAttribute('placeholder')).toBe('Default: staging');
  await press('Edit as JSON');
  expect(JSON.parse(await dialog.getByLabel('Params').inputValue())).toEqual({ to: 'staging' });
  await dialog.getByLabel('Params').fill('{ "to": 9007199254740993 }');
  await press('Trigger', dialog);
  await shows(dialog.getByRole('alert'), 'too many digits');
  await dialog.getByLabel('Params').fill('{ "to": 5 }');
  await press('Trigger', dialog);
  await shows(dialog.getByRole('alert'), 'to must be text in quotes');
  await dialog.getByLabel('Params').fill('{ "to": "prod" }');
  await press('Use the form');
  await dialog.getByLabel('to', { exact: true }).press('End');
  await page.keyboard.type('uction');
  await press('Trigger', dialog);

  await press('Approve');
  await dialog.getByLabel('Your name').fill('Ada');
  await press('Approve', dialog);
  await link('ship: success').waitFor();
  expect((await site.client.status('release', 'latest')).tasks).toMatchObject({
    sign_off: { decision: { action: 'approved', by: 'Ada' } },
    ship: { output: 'production' },
  });
});

test.concurrent('a mark with an output and an approval with a note end up in the history', LONG, async (context) => {
  await site.run('payout', '2024-10-01');
  const { page, press, link, dialog } = await open(`${url}/dags/payout/runs/2024-10-01/tasks/count`, context);
  await press('Mark task');
  await shows(dialog.getByRole('alert'), 'needs the output of "count"');
  await dialog.getByLabel('Its output').fill('42');
  await shows(dialog, '2 tasks will then run');
  expect(await dialog.getByRole('listitem').allTextContents()).toEqual(['agree', 'send']);
  await dialog.getByLabel('Note').fill('counted by hand');
  await press('Mark as success', dialog);
  await link('count: success').waitFor();

  await link('Close the task').click();
  await shows(page.getByRole('alert'), `${MARKUP} Pay 42?`);
  await press('Approve');
  await shows(dialog, `${MARKUP} Pay 42?`);
  await dialog.getByLabel('Note').fill(MARKUP);
  await dialog.getByLabel('Your name').fill('<b>Ada</b>');
  const [request] = await Promise.all([page.waitForRequest(/approve$/), press('Approve', dialog)]);
  expect(request.postDataJSON()).toMatchObject({ attempt: 1 });
  await link('send: success').waitFor();
  expect((await site.client.status('payout', '2024-10-01')).tasks.send.output).toBe(MARKUP);

  const history = page.getByRole('table', { name: 'History' });
  const column = (number: number) => history.locator(`td:nth-child(${number})`).allTextContents();
  await link('History').click();
  await shows(history, MARKUP);
  expect((await column(2)).slice(0, 2)).toEqual(['<b>Ada</b>', 'web UI']);
  expect(await column(3)).toEqual(['approve', 'mark', 'trigger']);
  expect(await column(5)).toEqual([MARKUP, 'counted by hand', '']);
  expect(await page.locator('main img, main b').count()).toBe(0);

  await link('payout').first().click();
  await link('Calendar').waitFor();
  await link('History').click();
  await shows(history, 'deploy');
});

test.concurrent('params that are confirmed as the dialog opens are transformed once', LONG, async (context) => {
  const { press, link, dialog } = await open(`${url}/dags/charge`, context);
  await press('Trigger');
  await press('Edit as JSON');
  expect(JSON.parse(await dialog.getByLabel('Params').inputValue())).toEqual({ amount: 5 });
  await press('Trigger', dialog);
  await link('pay: success').waitFor();
  expect((await site.client.status('charge', 'latest')).tasks.pay.output).toBe(500);
});

test.concurrent.for([
  { id: 'approve', button: 'Approve', confirm: 'Approve', ends: 'success' },
  { id: 'cancel', button: 'Cancel', confirm: 'Cancel the run', ends: 'cancelled' },
])('the $button dialog keeps its run when a newer one starts', async ({ id, button, confirm, ends }, context) => {
  await site.client.trigger(id, { date: '2024-10-01' });
  const { page, press, dialog } = await open(`${url}/dags/${id}/runs/latest`, context);
  await shows(page, 'is waiting for a person');
  await press(button);
  await site.client.trigger(id, { date: '2024-10-02' });
  await shows(page.locator('h1'), '2024-10-02');
  expect(await dialog.getByRole('heading').allTextContents()).toEqual([expect.stringContaining('2024-10-01')]);
  await press(confirm, dialog);
  expect((await site.client.wait(id, '2024-10-01')).state).toBe(ends);
  expect((await site.client.status(id, '2024-10-02')).state).toBe('running');
  await site.client.cancel(id, '2024-10-02');
});

test.concurrent('no dialog acts on a later pass than the one that it opened on', LONG, async (context) => {
  await site.client.trigger('again', { date: '2024-10-01' });
  const { page, press, dialog } = await open(`${url}/dags/again/runs/latest`, context);
  const dialogs = { Approve: 'Approve', Cancel: 'Cancel the run', Mark: 'Mark as success', Rerun: 'Rerun' };
  for (const [pass, [button, confirm]] of Object.entries(dialogs).entries()) {
    await press(button);
    if (button === 'Mark') await shows(dialog, 'This stops the run');
    if (button === 'Rerun') await shows(dialog, 'will be redone');
    await site.client.rerun('again', '2024-10-01', {});
    await page.locator('option', { hasText: `Rerun ${pass + 1} (latest)` }).waitFor({ state: 'attached' });
    await press(confirm, dialog);
    await shows(dialog.getByRole('alert'), 'has been run again');
    await press('Close', dialog);
  }
  expect(await site.client.status('again', '2024-10-01')).toMatchObject({ state: 'running', rerun: 4 });
});

test('markup in a log, an error, an output and an item’s key stays text', async (context) => {
  const { page, link, log } = await open(`${url}/dags/noisy/runs/2024-10-01/tasks/constructor?tab=output`, context);
  const panel = page.getByRole('complementary');
  const injected = page.locator('main img, main b');
  await shows(panel, JSON.stringify(MARKUP));
  expect(await injected.count()).toBe(0);

  await link('shout: failed').click();
  await link(`${MARKUP}/100%`).click();
  await shows(log, MARKUP);
  await shows(panel.getByRole('alert'), MARKUP);
  expect(await injected.count()).toBe(0);
});

test('the overview and the grid work by keyboard', async (context) => {
  const { page, link } = await open(url, context);
  await shows(page, 'no such table');
  await page.keyboard.press('/');
  await page.keyboard.type('NOISY ');
  await page.getByRole('table').getByRole('link', { name: 'orders' }).waitFor({ state: 'detached' });
  await page.getByRole('switch').press('Space');
  await page.getByRole('switch', { checked: false }).waitFor();
  expect((await site.client.dag('noisy')).paused).toBe(true);

  await page.getByLabel('One day').fill('2024-10-01');
  await link('1 failed').press('Enter');
  await link(/^2024-10-01: failed/).press('ArrowDown');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await page.getByRole('complementary', { name: 'Task shout' }).waitFor();
  await page.keyboard.press('Escape');
  await link(/shout failed/).waitFor();

  await link('Dependencies').press('Enter');
  await page.locator('.node.asset', { hasText: 'orders' }).waitFor();
});

test('on one day, the filters speak of that day', async (context) => {
  const failing = async (day: string) => (await open(`${url}/?search=noisy&show=failing&day=${day}`, context)).page;
  await shows((await failing('2024-10-01')).getByRole('cell').nth(4), '1 failed');
  await shows(await failing('2024-10-02'), 'No DAG matches');
});

test('if the code for graphs fails to load, the views that draw none still work', async (context) => {
  const { page, link } = await open(`${url}/dags/orders`, context);
  await page.route(/task-graph/, (route) => route.abort());
  await link('Graph').click();
  await shows(page, 'This page broke');
  await page.goBack();
  await page.locator('.grid-row a').first().waitFor();
});

test('a link asks for the token and then leads on, and read-only offers no action', async (context) => {
  const guarded = await site.serve({ token: 'open-sesame', readOnly: true });
  const { page, press, link } = await open(`${guarded.url}/dags/noisy/runs/2024-10-01`, context);
  await page.getByLabel('Token').fill('open');
  await press('Sign in');
  await shows(page, 'That is not the token');
  await page.getByLabel('Token').fill('open-sesame');
  await press('Sign in');
  await link(/shout failed/).waitFor();
  await shows(page, 'Read-only');
  expect(await page.getByRole('button', { name: /Rerun|Mark/ }).count()).toBe(0);
});

test('with a frozen worker, the grid and an open run show what the ledger knows', async (context) => {
  await site.client.trigger('frozen', { date: '2024-10-01' });
  await expect
    .poll(() => site.client.status('frozen', 'latest'))
    .toMatchObject({ tasks: { sign: { state: 'waiting' } } });
  process.kill(site.worker.pid, 'SIGSTOP');
  const { page, link } = await open(`${url}/dags/frozen`, context);
  try {
    await shows(page, 'They need a worker');
    await link(/^2024-10-01: running/).click();
    await page.getByRole('button', { name: 'Cancel' }).waitFor();
    await shows(page.locator('.heading'), /^running$/);
  } finally {
    process.kill(site.worker.pid, 'SIGCONT');
  }
  await link('sign: waiting').waitFor();
  await link('frozen').click();
  await link('sign, 2024-10-01: waiting').waitFor();
  await page.getByText('They need a worker').waitFor({ state: 'detached' });
});

test('an outage is named, and what was on the page stays', async (context) => {
  const ui = await site.serve();
  const { page } = await open(ui.url, context);
  const orders = page.getByRole('table').getByRole('link', { name: 'orders' });
  await orders.waitFor();
  await site.server.kill();
  await shows(page, 'Temporal does not answer.');
  await page.getByRole('button', { name: 'Failing', exact: true }).waitFor();
  await ui.stop();
  await shows(page, 'The UI’s server does not answer.');
  expect(await orders.isVisible()).toBe(true);
});
