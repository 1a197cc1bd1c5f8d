import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../src/client/index.js';
import { historyId } from '../../src/protocol/names.js';
import { openContext } from '../../src/temporal/connect.js';
import { recordChange } from '../../src/temporal/history.js';
import { startUi } from '../../src/web/server.js';
import { inProcess } from '../cli/in-process.js';
import { cleanUpLater } from '../support/cleanup.js';
import { scratchFolder } from '../support/folder.js';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';

const server = await testServer();
const DAGS = `
export const orders = dag({ id: 'orders', ...january, tasks: [step('a', { produces: [t.asset('rows')] })] });
export const brief = dag({ id: 'brief', tasks: [step('a')] });
const draft = step('draft', {}, ({ rerun }) => 100 + rerun);
const sign = t.approval({
  id: 'sign',
  owner: 'finance',
  inputs: { total: draft },
  message: ({ inputs }) => 'Pay ' + inputs.total + '?',
  onWaiting: ({ message, owner, attempt }) => record({ message, owner, attempt }),
});
export const pay = dag({ id: 'pay', ...january, tasks: [step('post', { inputs: { sign } }, ({ inputs }) => inputs.sign)] });
`;
const { project, client, deploy, edit, days } = await stage(server, DAGS);
const { cli, json } = inProcess(project);
const ctx = await openContext(project.clientOptions);
cleanUpLater(() => ctx.close());
const workflow = ctx.temporal.workflow.getHandle(historyId(project.name));
const iso = (number: number) => `${day(number)}T00:00:00.000Z`;
const actions = async (filter = {}) => (await client.history(filter)).map(({ action }) => action);

test('every command that changes something is recorded, with no worker', async () => {
  vi.stubEnv('TEMPODAG_USER', ' Grace ');
  onTestFinished(() => void vi.unstubAllEnvs());
  await json('deploy', project.dags, '--note', 'first');
  await json('pause', 'orders', '--by', 'Ada', '--note', ' bad\r\nrates ');
  await json('resume', 'orders');
  await json('trigger', 'orders', '--date', day(1));
  await json('cancel', 'orders', day(1));
  await json('mark', 'orders', '--from', day(2), '--to', day(4), '--as', 'success');
  await json('rerun', 'orders', day(3));
  const { id } = await json('backfill', 'orders', '--from', day(5), '--to', day(6));
  await json('cancel', 'orders', '--backfill', id);
  await json('assets', 'emit', 'rows', '--data', '"private"', '--note', 'late file');
  await json('store', 'prune', '--older-than', '90d', '--by', 'cron');

  const [by, dagId] = ['Grace', 'orders'];
  expect(await json('history', 'orders', '--since', '1h')).toMatchObject([
    { action: 'deploy', dagId, by, note: 'first', deployed: 'created' },
    { action: 'pause', dagId, by: 'Ada', note: 'bad\nrates' },
    { action: 'resume', by },
    { action: 'trigger', by, logicalDate: iso(1) },
    { action: 'cancel', by, logicalDate: iso(1) },
    { action: 'mark', by, from: iso(2), to: iso(4), count: 3, as: 'success' },
    { action: 'rerun', by, logicalDate: iso(3) },
    { action: 'backfill', by, backfillId: id, from: iso(5), to: iso(6) },
    { action: 'cancel', by, backfillId: id },
  ]);
  const common = { id: expect.any(String), at: expect.any(String) };
  expect(await client.history({ limit: 2 })).toEqual([
    { ...common, action: 'assets emit', by, asset: 'rows', note: 'late file' },
    { ...common, action: 'store prune', by: 'cron', olderThan: '90d' },
  ]);
  expect(await actions({ dagId, date: day(3) })).toEqual(['mark', 'rerun']);
  expect(await actions({ since: '0s' })).toEqual([]);
});

test('a dry run or a refusal leaves no entry, and a note that is too long changes nothing', async () => {
  const before = await client.history();
  await client.backfill('orders', { from: day(7), to: day(8), dryRun: true });
  await deploy({ dryRun: true });
  expect((await cli('trigger', 'orders', '--date', 'someday')).code).toBe(2);
  await expect(client.pause('orders', { note: 'x'.repeat(2001) })).rejects.toThrow(/note may have 2000 characters/);
  expect((await client.dag('orders')).paused).toBe(false);
  expect(await client.history()).toEqual(before);
  expect(await cli('history', 'ordrs')).toMatchObject({ code: 2, stderr: expect.stringContaining('"orders"') });
});

test('a name and a note cannot steer a terminal, or pass for another entry', async () => {
  await client.resume('orders', { by: 'Eve\u001b[2J\u0007', note: 'one\n2024-01-01 root\u202e delete\b' });
  const { stdout } = await project.cli('history', '--limit', '1');
  expect(stdout.trimEnd().split('\n')).toEqual([
    expect.stringMatching(/^AT/),
    expect.stringMatching(/^[\d: -]+Eve +resume +orders +one 2024-01-01 root delete$/),
  ]);
});

test('a change from outside the project goes to the history of the DAG’s own', async () => {
  const outsider = await connect({ ...project.clientOptions, project: 'home', store: scratchFolder() });
  onTestFinished(() => outsider.close());
  await outsider.pause('brief', { by: 'Lin' });
  expect(await client.history({ limit: 1 })).toMatchObject([{ action: 'pause', by: 'Lin' }]);
  expect(await outsider.history({ dagId: 'brief' })).toHaveLength(2);
});

test('the API records the name that a proxy gives, and never the server’s own user', async () => {
  const [open, proxied] = await Promise.all(
    [{}, { userHeader: 'X-User' }].map((more) => startUi({ client, port: 0, ...more })),
  );
  onTestFinished(async () => void (await Promise.all([open.stop(), proxied.stop()])));
  const pause = async ({ url }, body: object, headers = {}) =>
    (await fetch(`${url}/api/dags/brief/pause`, { method: 'POST', body: JSON.stringify(body), headers })).status;

  expect(await pause(open, { by: ' ', note: 'no name' })).toBe(200);
  expect(await pause(proxied, { by: 'Ada' })).toBe(403);
  expect(await pause(proxied, { by: 'Ada' }, { 'x-user': Buffer.from('Zoë').toString('latin1') })).toBe(200);
  expect((await fetch(`${proxied.url}/api/history`)).status).toBe(403);
  expect((await fetch(`${proxied.url}/api/health`)).status).toBe(200);
  expect(await (await fetch(`${open.url}/api/history?dagId=brief&limit=2`)).json()).toMatchObject([
    { by: 'web UI', note: 'no name' },
    { by: 'Zoë' },
  ]);
});

test('with --paused, a DAG’s past can be marked before any of it runs', async () => {
  edit(`${DAGS} export const renamed = dag({ id: 'renamed', ...january, catchup: true, tasks: [step('a')] });`);
  expect((await cli('deploy', project.dags, '--paused')).stdout).toContain('renamed: created, paused');
  expect((await client.dag('orders')).paused).toBe(false);
  await project.worker();
  await client.mark('renamed', { from: day(1), to: day(30) }, { as: 'success' });
  await client.resume('renamed');
  await expect.poll(() => client.gaps('renamed')).toEqual([]);
  expect(days('renamed')).toEqual([day(31)]);
});

test('an approval shows its message, is given for one attempt, and passes on who decided', async () => {
  const asked = async () => (await client.status('pay', day(1))).tasks.sign;
  await client.trigger('pay', { date: day(1) });
  await expect.poll(asked).toMatchObject({ state: 'waiting', attempts: 1, message: 'Pay 100?', owner: 'finance' });
  expect((await cli('status', 'pay', day(1))).stdout).toContain('sign asks for approval (attempt 1):\n  Pay 100?');
  expect((await client.why('pay', day(1))).message).toContain('Pay 100?');

  await client.rerun('pay', day(1), { tasks: ['draft'] });
  await expect.poll(asked).toMatchObject({ state: 'waiting', attempts: 2, message: 'Pay 101?' });
  expect(await cli('approve', 'pay', day(1), 'sign', '--attempt', '1')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('asked again since attempt 1'),
  });
  await json('approve', 'pay', day(1), 'sign', '--attempt', '2', '--by', 'Ada', '--note', 'checked');
  const { tasks } = await client.wait('pay', day(1));
  expect(tasks.post.output).toEqual({ by: 'Ada', at: tasks.sign.decision.at, note: 'checked' });
  expect(await client.history({ limit: 1 })).toMatchObject([{ action: 'approve', tasks: ['sign'], note: 'checked' }]);

  await client.trigger('pay', { date: day(1) });
  await expect.poll(asked).toMatchObject({ state: 'waiting', message: 'Pay 102?' });
  await expect(client.approve('pay', day(1), 'sign', { attempt: 1 })).rejects.toThrow(/asked again/);
  await expect
    .poll(() => project.records().filter(({ message }) => message))
    .toMatchObject([1, 2, 3].map((attempt) => ({ attempt, message: `Pay ${99 + attempt}?`, owner: 'finance' })));
});

test('it outlives a termination, bad signals, its workflow’s retention, delete and store prune', async () => {
  const before = await client.history();
  await workflow.signal('change', { format: 2, change: { id: 'x', at: 'never' } });
  await workflow.terminate();
  expect(await client.history()).toEqual(before);
  await client.delete('brief', { note: 'unused' });

  // Enough to fill a file.
  const { runId: first, memo } = await workflow.describe();
  for (let n = 0; n < 3; n++) {
    const change = { id: `old-${n}`, at: iso(n + 1), by: 'Ada', action: 'pause', note: 'x'.repeat(100_000) } as const;
    await recordChange(ctx.temporal, project.name, change);
  }
  await expect.poll(async () => (await workflow.describe()).runId).not.toBe(first);
  expect(JSON.stringify([memo, (await workflow.describe()).memo]).length).toBeLessThan(1000);
  await server.temporal('workflow', 'delete', '--workflow-id', workflow.workflowId, '--run-id', first);
  await client.pruneStore({ olderThan: '0s' });

  const all = await client.history();
  expect(all.slice(0, 3).map(({ id }) => id)).toEqual(['old-0', 'old-1', 'old-2']);
  expect(all.slice(3)).toMatchObject([...before, { action: 'delete', note: 'unused' }, { action: 'store prune' }]);
  expect(await client.history({ since: '1d' })).toEqual(all.slice(3));
  expect((await actions({ dagId: 'brief' })).at(-1)).toBe('delete');

  rmSync(join(ctx.store.ownLocation, 'history'), { recursive: true });
  await expect(client.history()).rejects.toThrow(/must share one store/);
});
