import { beforeAll, describe, expect, test } from 'vitest';
import { testClient } from '../support/client.js';
import { testProject } from '../support/project.js';
import { freePort, testServer } from '../support/server.js';
import { inProcess } from './in-process.js';

const server = await testServer();
const project = testProject({
  server,
  files: {
    'dags/all.ts': `import { approval, asset, dag, onAssets, pool, task } from 'tempodag';
      import { gate } from 'records';
      const over = { start: '2024-10-01', end: '2024-11-30' };
      const daily = (id, ...tasks) => dag({ id, schedule: '@daily', ...over, tasks });
      const nothing = task({ id: 'nothing', run() {} });
      const first = task({ id: 'first', run: ({ log, rerun }) => (log('pass', rerun, '\\u001b[31mred'), rerun) });
      const second = task({ id: 'second', after: [first], run({ rerun }) { if (rerun === 0) throw new Error('not yet'); } });
      export default [
        daily('flaky', second),
        daily('filled', nothing),
        daily('marked', nothing),
        daily('doomed', nothing),
        daily('gated', approval({ id: 'sign_off' })),
        daily('stuck', task({ id: 'hold', pool: pool('one', 1), run: ({ signal, log }) => (log('holding'), gate('never', signal)) })),
        dag({ id: 'zoned', schedule: '0 2 * * *', timezone: 'Asia/Kolkata', ...over, tasks: [nothing] }),
        dag({ id: 'hourly', schedule: '30 * * * *', timezone: 'America/New_York', ...over, tasks: [nothing] }),
        dag({ id: 'consumer', schedule: onAssets([asset('orders')]), tasks: [nothing] }),
      ];`,
  },
});
const { cli, json } = inProcess(project);
const client = await testClient(project);
const metricsPort = await freePort();
const stateOf = async (dagId: string, date: string) => (await client.status(dagId, date)).state;
const refusal = (message: string) => ({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
let worker;

beforeAll(async () => {
  expect((await cli('deploy', project.dags, '--dry-run')).stdout).toContain('flaky: would be created');
  expect(await client.dags()).toEqual([]);
  [worker] = await Promise.all([project.worker(['--metrics-port', String(metricsPort)]), project.json('deploy')]);
});

describe.concurrent("an operator's day", () => {
  test('deploying again changes nothing', async () => {
    expect((await json('deploy', project.dags, '--dry-run')).dags).toContainEqual(
      expect.objectContaining({ dagId: 'flaky', action: 'unchanged' }),
    );
  });

  test('a run fails, is looked into, and is run again', async () => {
    const failed = await project.cli('trigger', 'flaky', '--date', '2024-10-01', '--wait');
    expect(failed).toMatchObject({ code: 1, stdout: expect.stringContaining('tempodag logs flaky 2024-10-01 second') });
    expect(await cli('status', 'flaky', 'latest')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/second +failed .*not yet/),
    });
    expect(await json('why', 'flaky', '2024-10-01')).toMatchObject({
      cause: 'ended',
      message: expect.stringContaining('second'),
    });
    expect((await json('rerun', 'flaky', '2024-10-01', '--failed', '--dry-run')).runs).toMatchObject([
      { tasks: ['second'] },
    ]);
    expect(await json('rerun', 'flaky', '2024-10-01', '--task', 'first', '--wait')).toMatchObject({
      state: 'success',
      rerun: 1,
    });
    expect(await json('status', 'flaky', '2024-10-01', '--rerun', '0')).toMatchObject({ state: 'failed', rerun: 0 });
    expect((await cli('logs', 'flaky', '2024-10-01', 'first')).stdout).toContain('pass 1');
    expect((await json('logs', 'flaky', '2024-10-01', 'first', '--rerun', '0')).text).toContain('pass 0');
    expect(await cli('logs', 'flaky', '2024-10-01', 'frist')).toMatchObject(refusal('first'));
  });

  test('a backfill fills gaps', async () => {
    const range = ['filled', '--from', '2024-10-01', '--to', '2024-10-03'];
    expect((await cli('backfill', ...range, '--dry-run')).stdout).toContain('would run 3 intervals');
    const { code, stdout, stderr } = await project.cli('backfill', ...range, '--reprocess', 'ALL', '--wait', '--json');
    const { id, ...backfill } = JSON.parse(stdout);
    expect([code, backfill]).toMatchObject([0, { state: 'success', succeeded: 3 }]);
    expect(stderr).toMatch(/[█░] \d\/3/);
    expect(await json('backfills', 'filled')).toMatchObject([{ id }]);

    const runs = await json('runs', 'filled', '--state', 'Success');
    expect(runs).toMatchObject(
      [1, 2, 3].map((day) => ({ logicalDate: `2024-10-0${day}T00:00:00.000Z`, kind: 'backfill', backfillId: id })),
    );
    expect(runs[0]).not.toHaveProperty('tasks');
    const gaps = await json('gaps', 'filled');
    expect([gaps.length, gaps[0]]).toEqual([
      58,
      { start: '2024-10-04T00:00:00.000Z', end: '2024-10-05T00:00:00.000Z' },
    ]);
    expect(await json('rerun', ...range, '--wait')).toMatchObject(Array(3).fill({ state: 'success', rerun: 1 }));
  });

  test('runs shows the newest few dozen, and all with --json', async () => {
    expect(await json('mark', 'marked', '--from', '2024-10-01', '--to', '2024-11-30', '--as', 'SUCCESS')).toEqual({
      count: 61,
    });
    const { stdout, stderr } = await cli('runs', 'marked');
    expect(stdout.match(/^marked +\S+/gm)).toHaveLength(40);
    expect([stdout, stderr]).toEqual([expect.stringContaining('2024-11-30'), expect.stringContaining('newest 40')]);
    expect(await json('runs', 'marked')).toHaveLength(61);
  });

  test('every spelling of a date names the same run', async () => {
    await client.trigger('zoned', { date: '2024-10-01' });
    for (const date of [
      ['2024-10-01'],
      ['2024-10-01 02:00'],
      ['2024-10-01', '02:00'],
      ['2024-09-30T20:30:00Z'],
      ['LATEST'],
    ]) {
      expect((await json('status', 'zoned', ...date)).runId).toBe('zoned/2024-09-30T20:30:00.000Z');
    }
  });

  test.each([
    [['status', 'zoned', '01/10/2024'], 'ambiguous'],
    [['trigger', 'zoned', '--date', '2024-10-02', '03:00'], '2024-10-02 02:00'],
    [['trigger', 'hourly', '--date', '2024-10-01'], '2024-10-01 23:30'],
    [['trigger', 'hourly', '--date', '2024-11-03 01:30'], '01:30-05:00'],
    [['backfill', 'hourly', '--from', '2024-10-05', '--to', '2024-10-01'], '2024-10-05'],
    [['status', 'zonde', 'latest'], 'zoned'],
    [['cancel', 'hourly'], 'either a DATE or --backfill'],
  ])('refuses %j', async (args, message) => {
    expect(await cli(...args)).toMatchObject(refusal(message));
    expect(await client.runs({ dagId: 'hourly' })).toEqual([]);
  });

  test('a task that holds a pool is followed and cancelled, and so is a backfill', async ({ expect }) => {
    await json('trigger', 'stuck', '--date', '2024-10-01');
    const following = project.start(['logs', 'stuck', '2024-10-01', 'hold', '--follow']);
    await following.waitFor(/holding/);
    expect(await json('pools')).toMatchObject([{ name: 'one', slots: 1, holders: [{ task: 'hold' }] }]);

    const waiting = project.start(['backfill', 'stuck', '--from', '2024-10-02', '--to', '2024-10-03', '--wait']);
    const [, id] = await waiting.waitFor(/Waiting for backfill (\S+),/);
    await json('cancel', 'stuck', '--backfill', id);
    expect(await waiting.result()).toMatchObject({ code: 1, stdout: expect.stringContaining('cancelled') });
    await json('cancel', 'stuck', '2024-10-01');
    expect((await following.result()).code).toBe(0);
    await expect.poll(() => stateOf('stuck', '2024-10-01')).toBe('cancelled');
  });

  test('an approval is given', async ({ expect }) => {
    await client.trigger('gated', { date: '2024-10-01' });
    await expect.poll(async () => (await client.why('gated', '2024-10-01')).cause).toBe('approval');
    expect(await json('approve', 'gated', '2024-10-01', 'sign_off')).toMatchObject({
      action: 'approved',
      logicalDate: '2024-10-01T00:00:00.000Z',
    });
    await expect.poll(() => stateOf('gated', '2024-10-01')).toBe('success');
  });

  test('an announced asset starts its consumer once that is resumed', async ({ expect }) => {
    await json('pause', 'consumer');
    expect((await cli('dags')).stdout).toMatch(/^consumer .*paused/m);
    const event = await json('assets', 'emit', 'orders', '--data', '{"rows":3}');
    await json('resume', 'consumer');
    await expect.poll(() => client.runs({ dagId: 'consumer' })).toMatchObject([{ state: 'success', kind: 'asset' }]);
    expect(await json('assets')).toMatchObject([{ name: 'orders', lastUpdate: { id: event.id, data: { rows: 3 } } }]);
  });

  test('delete asks first', async () => {
    expect(await project.cli('delete', 'doomed')).toMatchObject(refusal('--yes'));
    const asking = project.terminal('delete doomed');
    await asking.waitFor(/\[y\/n\]/);
    asking.type('n\n');
    expect((await asking.result()).all).toContain('Kept doomed');
    expect(await json('delete', 'doomed', '--yes')).toEqual({ dagId: 'doomed', action: 'deleted' });
    expect((await json('dags')).map(({ dagId }) => dagId)).not.toContain('doomed');
  });

  test('ui takes its token from the environment', async () => {
    const ui = project.start(['ui', '--port', '0', '--read-only'], { TEMPODAG_UI_TOKEN: 'a-token-for-this-test' });
    const [, url] = await ui.waitFor(/^ready: (http:\/\/[\d.:]+)/m);
    expect((await fetch(`${url}/api/dags`)).status).toBe(401);
    expect(
      (await fetch(`${url}/api/dags`, { headers: { authorization: 'Bearer a-token-for-this-test' } })).status,
    ).toBe(200);
    expect(await ui.interrupt()).toBe(0);
  });
});

test('pruning spares the logs of runs that Temporal has', async () => {
  const pruned = await json('store', 'prune', '--older-than', '1s');
  expect([pruned.removed, pruned.spared > 0]).toEqual([0, true]);
});

test('the worker serves metrics, and ends well on SIGTERM', async () => {
  expect(await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text()).toContain('tempodag_');
  expect(await worker.kill('SIGTERM')).toBe(0);
});
