import { describe, test } from 'vitest';
import { RUN_SIGNALS } from '../../src/protocol/run.js';
import { testServer } from '../support/server.js';
import { projectOf } from './runs.js';
import { reportRun } from '../../src/client/read/run-detail.js';

const server = await testServer();

const SOURCE = `
const chain = (id, length, run) => {
  let last;
  for (let index = 0; index < length; index++) {
    last = task({ id: 't' + index, inputs: last ? { count: last } : {}, async run(context) {
      record({ task: id + ' ' + index });
      context.log('in t' + index);
      await run?.(index, context);
      return (context.inputs.count ?? 0) + 1;
    } });
  }
  return dag({ id, tasks: [last] });
};
const stopAt = (at, name) => (index, { signal }) => index === at && gate(name, signal);
export default [
  chain('quick', 60),
  chain('slow', 4, stopAt(2, 'slow')),
  chain('marked', 3, stopAt(0, 'marked')),
  chain('long', 3, stopAt(0, 'long')),
  chain('cancelled', 4, stopAt(2, 'never')),
  chain('failing', 4, (index) => { if (index === 2) throw new Error('No such table.'); }),
  chain('drained', 200, (index) => { if (index === 2) process.kill(process.ppid, 'SIGTERM'); }),
  chain('killed', 40, (index) => {
    const isFirstTime = records().filter(({ task }) => task === 'killed 30').length === 1;
    if (index === 30 && isFirstTime) process.kill(process.ppid, 'SIGKILL'), process.exit();
  }),
];`;

const project = await projectOf(server, SOURCE);
await project.worker();

const startsIn = (id, of = project) => of.records().flatMap(({ task }) => (task.startsWith(id) ? task : []));
const eachOnce = (id, length) => Array.from({ length }, (_, index) => `${id} ${index}`);
const pendingIn = async (run) => (await run.handle.describe()).raw.pendingActivities;
const eventsOf = async (run) => (await run.handle.fetchHistory()).events;

describe('a line of short tasks', () => {
  test('shares activities, and each task has its own input, output and log', async ({ expect }) => {
    const run = await project.begin('quick');
    const { tasks } = await run.report();
    expect(Object.values(tasks).map(({ output }) => output)).toEqual(eachOnce('', 60).map((_, index) => index + 1));
    expect(startsIn('quick')).toEqual(eachOnce('quick', 60));
    expect(await run.log('t41')).toBe('in t41\n');
    const activities = (await eventsOf(run)).filter((event) => event.activityTaskScheduledEventAttributes);
    expect(activities.length).toBeLessThan(60);
  });

  test('gives a task that turns out long an activity of its own, without starting it again', async ({ expect }) => {
    const run = await project.begin('slow');
    await expect.poll(() => pendingIn(run)).toMatchObject([{ activityType: { name: 't2' } }]);
    project.open('slow');
    expect((await run.report()).tasks.t3).toMatchObject({ state: 'success', output: 4 });
    expect(startsIn('slow')).toEqual(eachOnce('slow', 4));
  });

  test('shows a failure in Temporal under the name of its task', async ({ expect }) => {
    const run = await project.begin('failing');
    expect((await run.report()).tasks).toMatchObject({
      t1: { state: 'success' },
      t2: { state: 'failed', attempts: 1, error: expect.stringContaining('No such table.') },
      t3: { state: 'upstream_failed' },
    });
    const events = await eventsOf(run);
    const failed = events.flatMap((event) => event.activityTaskFailedEventAttributes ?? []);
    const scheduled = failed.map(({ scheduledEventId }) => events[Number(scheduledEventId) - 1]);
    expect(scheduled).toMatchObject([{ activityTaskScheduledEventAttributes: { activityType: { name: 't2' } } }]);
  });

  test('lets its running task go on when a later one is marked', async ({ expect }) => {
    const run = await project.begin('marked');
    await expect.poll(() => startsIn('marked'), { interval: 20 }).toEqual(['marked 0']);
    const decision = { action: 'marked', by: 'ops', at: new Date().toISOString() };
    const order = { seq: 1, type: 'mark', tasks: ['t1'], as: 'failed', decision };
    await run.handle.signal(RUN_SIGNALS.orders, { orders: [order] });
    const stateNow = async () => (await reportRun(project.context, run.handle.workflowId, {})).tasks.t1.state;
    await expect.poll(stateNow).toBe('failed');
    project.open('marked');
    expect((await run.report()).tasks).toMatchObject({ t0: { state: 'success' }, t1: { state: 'failed' } });
    expect(startsIn('marked')).toEqual(['marked 0']);
  });

  test('is closed once its first task has proved long', async ({ expect }) => {
    const run = await project.begin('long');
    const signals = async () =>
      (await eventsOf(run)).flatMap((event) => event.workflowExecutionSignaledEventAttributes ?? []);
    await expect.poll(signals).toMatchObject([{ signalName: 'lineClosed' }]);
    project.open('long');
    expect((await run.report()).tasks.t2).toMatchObject({ state: 'success', output: 3 });
    expect(startsIn('long')).toEqual(eachOnce('long', 3));
  });

  test('keeps the results from before a cancel, and starts nothing after it', async ({ expect }) => {
    const run = await project.begin('cancelled');
    await expect.poll(() => startsIn('cancelled')).toHaveLength(3);
    await run.handle.cancel();
    const { tasks } = await run.report();
    expect(Object.values(tasks).map(({ state }) => state)).toEqual(['success', 'success', 'cancelled', 'cancelled']);
    expect(startsIn('cancelled')).toHaveLength(3);
  });

  test('that is running when its worker drains repeats no task', async ({ expect }) => {
    const own = await projectOf(server, SOURCE);
    const first = await own.worker();
    const run = await own.begin('drained');
    await expect.poll(() => startsIn('drained', own).length).toBeGreaterThanOrEqual(3);
    expect((await first.result()).code).toBe(0);
    expect(startsIn('drained', own).length).toBeLessThan(200);
    await own.worker();
    expect((await run.report()).tasks.t199).toMatchObject({ state: 'success', output: 200 });
    expect(startsIn('drained', own)).toEqual(eachOnce('drained', 200));
  });

  test('repeats only the task that was running when its worker died', async ({ expect }) => {
    const own = await projectOf(server, SOURCE);
    const first = await own.worker();
    const run = await own.begin('killed');
    await first.result();
    await own.worker();
    expect((await run.report()).tasks.t39).toMatchObject({ state: 'success', output: 40 });
    expect(startsIn('killed', own)).toEqual(eachOnce('killed', 40).toSpliced(30, 0, 'killed 30'));
  });
});
