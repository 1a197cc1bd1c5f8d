import { randomBytes } from 'node:crypto';
import { RawValue } from '@temporalio/common';
import { describe, test } from 'vitest';
import { assetId, keeperId, poolId, runId } from '../../src/protocol/names.js';
import { FORMAT } from '../../src/protocol/release.js';
import { ANSWER_QUERY } from '../../src/protocol/requests.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';
import { day, stage } from './stage.js';

/** A Plan of the DAG `heavy` fits in a payload, and two do not. */
const PAYLOAD_BYTES = 40_000;
const NOISE = randomBytes(PAYLOAD_BYTES * 0.65).toString('base64');
const WAITS = 1000;

const server = await testServer({
  dynamicConfig: { 'limit.blobSize.error': PAYLOAD_BYTES, 'limit.blobSize.warn': PAYLOAD_BYTES },
});
const { project, client, ran, states, deploy } = await stage(
  server,
  `const alerting = { ...january, onFailure: ({ dagId, text, error }) => record({ dag: dagId, task: 'alert', text, error }) };
  const [made, one, two] = [t.asset('made'), t.pool('one', 1), t.pool('two', 1)];
  const approved = t.approval({ id: 'gate' });
  const given = t.params(z.object({ text: z.string().default('${NOISE}') }));
  const waits = (dag, length) => Array.from({ length }, (_, n) => t.waitFor({ id: 'w' + n, dag }));
  export default [
    dag({ id: 'stray', ...january, tasks: [step('a', { after: [approved], pool: one, produces: [made] })] }),
    dag({ id: 'consumer', schedule: t.onAssets([made]), tasks: [step('a')] }),
    dag({ id: 'revived', ...january, tasks: [step('a')] }),
    dag({ id: 'source', ...january, tasks: [step('a')] }),
    dag({ id: 'waiter', ...january, tasks: waits('source', ${WAITS}) }),
    dag({ id: 'popular', ...january, tasks: [step('a')] }),
    dag({ id: 'crowd', schedule: '@hourly', start: '2024-01-01', end: '2024-01-02', maxActiveRuns: 12, tasks: waits('popular', 1) }),
    dag({ id: 'heavy', ...alerting, tasks: [step('a', { inputs: { given } })] }),
    dag({ id: 'ended', ...alerting, tasks: [approved] }),
    dag({ id: 'reset', ...january, tasks: [step('a', {}, async () => {
      if (records().filter(({ dag }) => dag === 'reset').length === 1) throw new Error('first try');
      await gate('reset');
    })] }),
    dag({ id: 'unserved', ...january, tasks: [step('a', { pool: two, queue: 'gpu' })] }),
    dag({ id: 'behind', ...january, tasks: [step('a', { pool: two })] }),
    dag({ id: 'follower', ...january, tasks: waits('reset', 1) }),
  ];`,
);
await deploy();
const temporal = await temporalOf(project);
const handle = (id: string) => temporal.client.workflow.getHandle(id);
const idOf = (dagId: string) => runId(dagId, Date.parse(day(1)));
const first = { date: day(1) };
/** What another application's codec wrote, and JSON that was cut short. */
const undecodable = ['binary/encrypted', 'json/plain'].map((encoding) =>
  RawValue.fromPayload({ metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from('{"id":') }),
);

test("a stray signal harms neither a client's copy of the ledger nor a revival", async ({ expect }) => {
  await handle(keeperId('revived')).signal('request');
  await client.trigger('revived', first);
  expect((await client.dag('revived')).warnings).toEqual([expect.stringContaining('dropped a signal "request"')]);
  for (const argument of undecodable) await handle(keeperId('revived')).signal('request', argument);
  expect(await states('revived')).toEqual(['queued']);
  await temporal.terminate(keeperId('revived'));
  await project.worker();
  expect((await client.wait('revived', day(1))).state).toBe('success');
});

describe.concurrent('with a worker', () => {
  test('a keeper, run, pool and asset go on after signals that they cannot read', async ({ expect }) => {
    await client.trigger('stray', first);
    await expect.poll(async () => (await client.status('stray', day(1))).tasks.gate?.state).toBe('waiting');
    const names = {
      [keeperId('stray')]: ['request', 'progress', 'watches', 'watch'],
      [idOf('stray')]: ['orders', 'releases', 'granted'],
      [poolId(project.name, 'one')]: ['claims', 'resize'],
      [assetId(project.name, 'made')]: ['announce', 'subscribe'],
    };
    for (const [id, signals] of Object.entries(names)) {
      for (const name of signals) await Promise.all([handle(id).signal(name), handle(id).signal(name, { id: 7 })]);
      for (const argument of undecodable) await handle(id).signal(signals[0], argument);
    }
    await handle(keeperId('stray')).signal('request', { format: FORMAT, id: 'odd', request: { type: 'repaint' } });
    expect(await handle(keeperId('stray')).query(ANSWER_QUERY, 'odd')).toEqual({
      refused: expect.stringContaining('no request of the kind "repaint"'),
    });
    await client.approve('stray', day(1), 'gate');
    await expect.poll(() => states('consumer')).toEqual(['success']);
  });

  test("a run's watches travel in one signal, and so do its releases", async ({ expect }) => {
    await client.trigger('waiter', first);
    await expect.poll(async () => (await temporal.ledger('source')).watches).toHaveLength(WAITS);
    await client.trigger('source', first);
    await expect.poll(() => states('waiter')).toEqual(['success']);
    const signals = async (id: string, name: string) =>
      (await temporal.histories(id))
        .flat()
        .filter((event) => event.workflowExecutionSignaledEventAttributes?.signalName === name);
    expect(await signals(keeperId('source'), 'watches')).toHaveLength(1);
    expect(await signals(idOf('waiter'), 'releases')).toHaveLength(1);
  });

  test('the releases of many runs go in one activity', async ({ expect }) => {
    const { id } = await client.backfill('crowd', { from: '2024-01-01T00:00Z', to: '2024-01-01T11:00Z' });
    await expect.poll(async () => (await temporal.ledger('popular')).watches).toHaveLength(12);
    await client.trigger('popular', first);
    expect(await client.waitForBackfill('crowd', id)).toMatchObject({ succeeded: 12 });
    const events = (await temporal.histories(keeperId('popular'))).flat();
    const activities = events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
    const signals = events.flatMap((event) => event.signalExternalWorkflowExecutionInitiatedEventAttributes ?? []);
    expect(activities.filter((name) => name.startsWith('sendReleases'))).toHaveLength(1);
    expect(signals.map(({ signalName }) => signalName)).not.toContain('releases');
  });

  test('a pass that Temporal refuses to start fails with the cause, and alerts', async ({ expect }) => {
    await client.trigger('heavy', first);
    expect((await client.wait('heavy', day(1))).state).toBe('success');
    await client.rerun('heavy', day(1), { tasks: ['a'] });
    const error = expect.stringMatching(/Temporal refused to start it: .*exceeds/);
    expect(await client.wait('heavy', day(1))).toMatchObject({ state: 'failed', error });
    expect((await client.why('heavy', day(1))).message).toEqual(error);
    await expect.poll(() => ran('heavy', 'alert')).toMatchObject([{ error }]);
  });

  test('a task whose queue has no worker gives its slot back, and runs when one comes', async ({ expect }) => {
    const holders = async () => (await client.pools()).find(({ name }) => name === 'two').holders;
    await client.trigger('unserved', first);
    await expect.poll(holders).toHaveLength(1);
    await client.trigger('behind', first);
    expect((await client.wait('behind', day(1))).state).toBe('success');
    await expect.poll(holders).toEqual([]);
    expect(await client.why('unserved', day(1))).toMatchObject({
      cause: 'no_worker',
      message: expect.stringContaining('gpu'),
    });
    await project.worker(['--queue', 'gpu']);
    expect(await client.wait('unserved', day(1))).toMatchObject({ state: 'success', tasks: { a: { attempts: 1 } } });
  });

  test('a terminated run alerts with the reason', async ({ expect }) => {
    await client.trigger('ended', first);
    await expect.poll(async () => (await client.status('ended', day(1))).tasks.gate?.state).toBe('waiting');
    await handle(idOf('ended')).terminate('wrong cluster');
    const error = 'It was terminated in Temporal: wrong cluster';
    await expect.poll(() => ran('ended', 'alert')).toMatchObject([{ error, text: expect.stringContaining(error) }]);
    expect(await client.status('ended', day(1))).toMatchObject({ state: 'cancelled', error });
  });

  test('status, runs, gaps and waitFor agree on a failed run that is reset', async ({ expect }) => {
    await Promise.all([client.trigger('reset', first), client.trigger('follower', first)]);
    expect((await client.wait('reset', day(1))).state).toBe('failed');
    await server.temporal('workflow', 'reset', '-w', idOf('reset'), '--type', 'FirstWorkflowTask', '--reason', 'again');
    await expect.poll(() => states('reset')).toEqual(['running']);
    project.open('reset');
    expect((await client.wait('reset', day(1))).state).toBe('success');
    expect([await states('reset'), await client.gaps('reset', { from: day(1), to: day(1) })]).toEqual([
      ['success'],
      [],
    ]);
    expect((await client.wait('follower', day(1))).state).toBe('success');
  });
});
