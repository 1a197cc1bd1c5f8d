import { isOfUserCode, temporalOf } from '../support/temporal.js';
import { describe, test } from 'vitest';
import { runId } from '../../src/protocol/names.js';
import { day, stage } from '../client/stage.js';
import { testServer } from '../support/server.js';

const server = await testServer();
const { project, client, deploy, ran } = await stage(
  server,
  `const hang = step('hang', {}, ({ signal, dagId }) =>
    gate('never', signal).finally(() => record({ dag: dagId, task: 'stopped' })));
  const clean = step('clean', { after: [step('next', { after: [hang] })], teardown: true });
  const match = step('match', { inputs: { name: t.each(['acme'], { key: String }) } });
  const load = step('load', { after: [match], retries: 1, retryDelay: '10ms' }, () => {
    throw new Error('The table is locked.');
  });
  const slow = Array.from({ length: 6 }, (_, n) => step('slow' + n, {}, () => gate('announced')));
  const mode = step('mode', {}, () => 'quick');
  export default [
    dag({ id: 'cancelled', ...january, tasks: [clean] }),
    dag({ id: 'overdue', ...january, timeout: '5s', tasks: [clean] }),
    dag({ id: 'failing', ...january, onFailure() {}, tasks: [load] }),
    dag({ id: 'announcing', ...january, tasks: [
      step('first', { produces: [t.asset('orders')] }),
      ...slow.map((one, n) => step('after' + n, { after: ['first'], produces: [t.asset('part' + n)] })),
      ...slow,
      step('pooled', { pool: t.pool('new', 1) }),
    ] }),
    dag({ id: 'branching', ...january, tasks: [step('full', { after: [t.when(mode, 'full')], rule: 'all_done' })] }),
  ];`,
);
await Promise.all([project.worker(), deploy()]);

const date = day(1);
const historyOf = async (dagId) =>
  JSON.parse(await server.temporal('workflow', 'show', '-w', runId(dagId, Date.parse(date)), '-o', 'json')).events;
const stopped = { hang: { state: 'cancelled' }, next: { state: 'cancelled' }, clean: { state: 'success' } };

describe.concurrent('a run', () => {
  test('that is cancelled stops its task, then runs its teardown, and is a cancelled workflow', async ({ expect }) => {
    await client.trigger('cancelled', { date });
    await expect.poll(() => ran('cancelled')).toHaveLength(1);
    await client.cancel('cancelled', date);
    expect(await client.wait('cancelled', date)).toMatchObject({ state: 'cancelled', tasks: stopped });
    expect(ran('cancelled').map(({ task }) => task)).toEqual(['hang', 'stopped', 'clean']);
    expect((await historyOf('cancelled')).at(-1).eventType).toBe('EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED');
  });

  test('that times out runs its teardown last, and is a failed workflow', async ({ expect }) => {
    await client.trigger('overdue', { date });
    expect(await client.wait('overdue', date)).toMatchObject({ state: 'failed', tasks: stopped });
    expect(ran('overdue').at(-1).task).toBe('clean');
    const { failure } = (await historyOf('overdue')).at(-1).workflowExecutionFailedEventAttributes;
    expect(failure.message).toBe('The run timed out after 5s.');
  });

  test("shows in Temporal's history each attempt under its task's id, and why it failed", async ({ expect }) => {
    await client.trigger('failing', { date });
    await client.wait('failing', date);
    const events = await historyOf('failing');
    const scheduled = events.filter((event) => event.activityTaskScheduledEventAttributes);
    const activities = scheduled.map((event) => event.activityTaskScheduledEventAttributes).filter(isOfUserCode);
    expect(activities.map(({ activityType }) => activityType.name)).toEqual(['match', 'load', 'load', 'onFailure']);
    expect(atob(scheduled[0].userMetadata.summary.data)).toBe('"match[acme]"');
    const failures = events.flatMap((event) => event.activityTaskFailedEventAttributes?.failure.message ?? []);
    expect(failures).toEqual(['The table is locked.', 'The table is locked.']);
    const { failure } = events.at(-1).workflowExecutionFailedEventAttributes;
    expect(failure.message).toBe('Task "load" failed: The table is locked.');
  });

  test('tells assets and pools while tasks are running, and no two activities share an id', async ({ expect }) => {
    await client.trigger('announcing', { date });
    await expect.poll(async () => (await client.assets()).filter(({ lastUpdate }) => lastUpdate)).toHaveLength(7);
    project.open('announced');
    expect((await client.wait('announcing', date)).state).toBe('success');
    const scheduled = (await historyOf('announcing')).flatMap((e) => e.activityTaskScheduledEventAttributes ?? []);
    expect(new Set(scheduled.map(({ activityId }) => activityId)).size).toBe(scheduled.length);
    // The numbers are the engine's.
    const numbered = scheduled.filter(({ activityId }) => /^\d+$/.test(activityId));
    expect(numbered).toHaveLength(ran('announcing').length);
  });

  test('skips again a task that a branch skipped, when that is rerun alone', async ({ expect }) => {
    await client.trigger('branching', { date });
    await client.wait('branching', date);
    await client.rerun('branching', date, { tasks: ['full'], only: true });
    const skipped = { state: 'success', rerun: 1, tasks: { full: { state: 'skipped' } } };
    expect(await client.wait('branching', date)).toMatchObject(skipped);
    expect(ran('branching').map(({ task }) => task)).toEqual(['mode']);
  });
});

test('a mark after a deploy runs only what it held back, and the memo names the Plan in use', async ({ expect }) => {
  const source = (more) => `export default dag({ id: 'marked', ...january, tasks: [${more}
    step('next', { after: [step('load', {}, () => { throw new Error('boom'); })] })] });`;
  const { project, client, deploy, edit, ran } = await stage(server, source(''));
  await Promise.all([project.worker(), deploy()]);
  await client.trigger('marked', { date });
  const { version } = await client.wait('marked', date);
  edit(source("step('added'),"));
  await deploy();
  await client.mark('marked', date, { tasks: ['load'], as: 'success' });
  expect(await client.wait('marked', date)).toMatchObject({ state: 'success', version });
  expect(ran('marked').map(({ task }) => task)).toEqual(['load', 'next']);
  const temporal = await temporalOf(project);
  const { memo } = await temporal.describe(runId('marked', Date.parse(date)));
  expect(memo.tempodag).toMatchObject({ pass: 1, version });
});
