import { describe, test } from 'vitest';
import { day, stage } from '../../client/stage.js';
import { freePort, testServer } from '../../support/server.js';
import { startCollector } from '../collector.js';
import { violationsOf } from './schema.js';

const PASSWORD = 'correct-horse-battery';
const server = await testServer();
const [collector, silent, metricsPort] = await Promise.all([startCollector(), startCollector(0), freePort()]);
const [{ project, client, ran, states, deploy }, neglected] = await Promise.all([
  stage(
    server,
    `const [orders, lake, unwritten] = ['orders', 's3://lake/raw/orders', 'unwritten'].map((name) => t.asset(name));
    const held = (id, options) => step(id, options, ({ dagId, signal }) => gate(dagId, signal));
    export default [
      dag({ id: 'sales', ...january, timezone: 'Asia/Dubai', tasks: [
        step('publish', { produces: [orders, lake], inputs: { n: t.each([1, 2, 3]) } }),
        step('optional', { produces: [unwritten] }, () => t.skip('not today')),
      ] }),
      dag({ id: 'report', schedule: t.onAssets([orders]), tasks: [step('draw')] }),
      dag({ id: 'broken', ...january, tasks: [step('never', { after: [
        step('log_in', { retries: 1, retryDelay: '0s', inputs: { key: t.secret('PASSWORD') } }, ({ inputs }) => {
          throw new Error('refused ' + inputs.key);
        }),
      ] })] }),
      dag({ id: 'cancelled', ...january, tasks: [held('work')] }),
      dag({ id: 'redone', ...january, tasks: [held('kept'), held('again')] }),
      dag({ id: 'anew', ...january, tasks: [step('work')] }),
      dag({ id: 'pooled', ...january, tasks: [
        held('work', { pool: t.pool('db', 2), inputs: { n: t.each([1, 2, 3, 4, 5]) } }),
      ] }),
      dag({ id: 'idle', ...january, tasks: [step('work', { pool: t.pool('unused', 7) })] }),
    ];`,
  ),
  stage(server, `export default dag({ id: 'chain', ...january, tasks: [step('b', { after: [step('a')] })] });`),
]);
await Promise.all([
  deploy(),
  neglected.deploy(),
  project.worker(['--metrics-port', String(metricsPort)], {
    OPENLINEAGE_URL: collector.url,
    OPENLINEAGE_API_KEY: 'key',
    PASSWORD,
  }),
  neglected.project.worker([], { OPENLINEAGE_URL: silent.url }),
]);

const eventsOf = (job) => collector.requests.map(({ body }) => body).filter((event) => event.job.name === job);
/** The types of a job's events, for each of its runs. */
function livesOf(job) {
  const lives = {};
  for (const { run, eventType } of eventsOf(job)) (lives[run.runId] ??= new Set()).add(eventType);
  return Object.values(lives).map((types) => [...types].join(' '));
}

async function finish(dagId, using = client) {
  await using.trigger(dagId, { date: day(2) });
  return (await using.wait(dagId, day(2))).state;
}

/** The sum of the samples that have these labels, if there are any. */
async function metric(name, labels, port = metricsPort) {
  const lines = (await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).split('\n');
  const parts = Object.entries({ project: project.name, ...labels }).map(([key, value]) => `${key}="${value}"`);
  const samples = lines.filter(
    (line) => line.startsWith(`tempodag_${name}{`) && parts.every((part) => line.includes(part)),
  );
  return samples.length > 0 ? samples.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0) : undefined;
}

describe.concurrent('lineage and metrics', () => {
  test('a run and its tasks start and complete, with nominal time, parent and datasets', async ({ expect }) => {
    await finish('sales');
    const jobs = ['sales', 'sales.publish', 'sales.optional', 'report', 'report.draw'];
    await expect.poll(() => jobs.map(livesOf)).toEqual(jobs.map(() => ['START COMPLETE']));
    const [run, publish, optional, report] = jobs.map((job) => eventsOf(job).at(-1));
    const nominalTime = { nominalStartTime: '2024-01-01T20:00:00.000Z', nominalEndTime: '2024-01-02T20:00:00.000Z' };
    const parent = { run: { runId: run.run.runId }, job: { namespace: project.name, name: 'sales' } };
    expect(run.run.facets).toEqual({ nominalTime: expect.objectContaining(nominalTime) });
    expect(publish.run.facets).toMatchObject({ nominalTime, parent: { ...parent, root: parent } });
    const orders = { namespace: project.name, name: 'orders' };
    const written = [orders, { namespace: 's3://lake', name: 'raw/orders' }];
    expect([publish.outputs, optional.outputs, run.outputs]).toEqual([written, [], written]);
    expect(report.inputs).toEqual([orders]);

    expect(await metric('runs_started_total', { dag: 'sales' })).toBe(1);
    expect(await metric('runs_total', { dag: 'sales', state: 'success' })).toBe(1);
    expect(await metric('tasks_total', { dag: 'sales', state: 'skipped' })).toBe(1);
    expect(await metric('run_duration_seconds_bucket', { dag: 'sales', le: 3600 })).toBe(1);
    const [start, end] = eventsOf('sales').map(({ eventTime }) => Date.parse(eventTime) / 1000);
    expect(await metric('run_duration_seconds_sum', { dag: 'sales' })).toBeCloseTo(end - start);
    expect(await metric('task_duration_seconds_count', { dag: 'sales' })).toBe(2);
    expect(await metric('task_queue_delay_seconds_bucket', { dag: 'sales', le: 3600 })).toBe(4);
  });

  test('a task that is retried fails once, with its error and without its secret', async ({ expect }) => {
    const exported = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
    expect(exported).toMatch(/^tempodag_runs_total\{dag="broken",.*state="failed".*\} 0$/m);
    await finish('broken');
    const lives = () => ['broken', 'broken.log_in', 'broken.never'].map(livesOf);
    await expect.poll(lives).toEqual([['START FAIL'], ['START FAIL'], []]);
    const { errorMessage } = eventsOf('broken.log_in').at(-1).run.facets;
    expect(errorMessage).toMatchObject({ message: 'refused ***', stackTrace: expect.stringContaining('all.ts') });
    expect(JSON.stringify(collector.requests)).not.toContain(PASSWORD);
    expect(await metric('runs_total', { dag: 'broken', state: 'failed' })).toBe(1);
    for (const state of ['failed', 'upstream_failed'])
      expect(await metric('tasks_total', { dag: 'broken', state })).toBe(1);

    const needs = () => metric('attention', { dag: 'broken', kind: 'failed' });
    await expect.poll(needs).toBe(1);
    await client.mark('broken', 'latest', { as: 'success' });
    await expect.poll(needs).toBe(0);
  });

  test('a cancelled run is aborted', async ({ expect }) => {
    await client.trigger('cancelled', { date: day(2) });
    await expect.poll(() => ran('cancelled')).toHaveLength(1);
    await client.cancel('cancelled', day(2));
    await expect.poll(() => ['cancelled', 'cancelled.work'].map(livesOf)).toEqual([['START ABORT'], ['START ABORT']]);
  });

  test('all that starts also ends, when a task is rerun while its run goes on', async ({ expect }) => {
    await client.trigger('redone', { date: day(2) });
    await expect.poll(() => ran('redone')).toHaveLength(2);
    await client.rerun('redone', day(2), { tasks: ['again'] });
    await expect.poll(() => ran('redone')).toHaveLength(3);
    project.open('redone');
    await expect
      .poll(() => ['redone', 'redone.kept', 'redone.again'].map(livesOf))
      .toEqual([['START COMPLETE'], ['START COMPLETE'], ['START ABORT', 'START COMPLETE']]);
  });

  test('a date that runs again is a new run, even in a DAG that was deleted meanwhile', async ({ expect }) => {
    await finish('anew');
    await client.delete('anew');
    await deploy();
    await finish('anew');
    await expect.poll(() => livesOf('anew')).toEqual(['START COMPLETE', 'START COMPLETE']);
  });

  test('every worker serves the use of each pool, whichever runs its workflow', async ({ expect }) => {
    const use = (pool, port) =>
      Promise.all(['slots', 'held', 'waiting'].map((of) => metric(`pool_${of}`, { pool }, port)));
    await client.trigger('pooled', { date: day(2) });
    await expect.poll(() => ran('pooled')).toHaveLength(2);
    const otherPort = await freePort();
    await project.worker(['--queue', 'other', '--metrics-port', String(otherPort)]);
    await expect.poll(() => use('db')).toEqual([2, 2, 3]);
    await expect.poll(() => use('db', otherPort)).toEqual([2, 2, 3]);
    expect(await use('unused', otherPort)).toEqual([7, 0, 0]);
    project.open('pooled');
    await expect.poll(() => states('pooled')).toEqual(['success']);
    await expect.poll(() => use('db', otherPort)).toEqual([2, 0, 0]);
  });

  test('a run ends although the collector answers nothing, and its events follow later', async ({ expect }) => {
    expect(await finish('chain', neglected.client)).toBe('success');
    await expect.poll(() => silent.requests).not.toEqual([]);
    silent.status = 200;
    const taken = () => silent.requests.filter(({ status }) => status === 200).map(({ body }) => body);
    const story = () => [...new Set(taken().map(({ job, eventType }) => `${eventType} ${job.name}`))];
    await expect
      .poll(story)
      .toEqual([
        'START chain',
        'START chain.a',
        'COMPLETE chain.a',
        'START chain.b',
        'COMPLETE chain.b',
        'COMPLETE chain',
      ]);
  });
});

test('every event above was posted as OpenLineage asks, and keeps to its schemas', ({ expect }) => {
  const posts = collector.requests.map(({ method, url, headers }) => [
    method,
    url,
    headers['content-type'],
    headers.authorization,
  ]);
  expect([...new Set(posts.map(String))]).toEqual(['POST,/api/v1/lineage,application/json,Bearer key']);
  const events = collector.requests.map(({ body }) => body);
  expect(events.flatMap(violationsOf)).toEqual([]);

  const failure = structuredClone(eventsOf('broken.log_in').at(-1));
  failure.run.runId = 'broken/2024';
  delete failure.run.facets.parent.job;
  delete failure.run.facets.errorMessage.programmingLanguage;
  failure.run.facets.nominalTime.nominalStartTime = day(2);
  delete failure.job.facets.jobType.integration;
  expect(violationsOf(failure)).toHaveLength(5);
});
