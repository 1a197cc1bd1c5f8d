import { assert, describe, test, vi } from 'vitest';
import { HEARTBEAT_TIMEOUT_MS } from '../../src/protocol/work.js';
import { testServer } from '../support/server.js';
import { isRunning } from './processes.js';
import { projectOf } from './runs.js';
import { LONG } from '../support/long.js';

const server = await testServer();

/** Far more than a worker has processes. */
const INNOCENTS = 16;

/** Starts the task `poison`, and then the innocents. Its code can `await company()`: some of those in its process. */
async function runBesideInnocents(poison: string, { innocentOptions = '', env = {} } = {}) {
  const source = `
    async function company() {
      record({ task: 'waiting' });
      const started = () => records().filter(({ task }) => task === 'innocent');
      while (started().length < ${INNOCENTS}) await sleep(20);
      record({ task: 'poison', company: started().filter(({ pid }) => pid === process.pid).length });
    }
    const innocent = task({
      id: 'innocent',
      inputs: { n: each([...Array(${INNOCENTS}).keys()]) },
      ${innocentOptions}
      async run() { record({ task: 'innocent' }); await gate('go'); },
    });
    export default [
      dag({ id: 'poison', tasks: [task({ id: 'poison', ${poison} })] }),
      dag({ id: 'innocent', tasks: [innocent] }),
      dag({ id: 'later', tasks: [task({ id: 'later', run: () => record({ task: 'later' }) })] }),
    ];`;
  const project = await projectOf(server, source, { env });
  await project.worker();
  const run = await project.begin('poison');
  await vi.waitUntil(() => project.recordsOf('waiting').length > 0, 150_000);
  const innocents = await project.begin('innocent');
  await vi.waitUntil(() => project.recordsOf('poison').length > 0, 150_000);
  assert.isAbove(project.recordsOf('poison')[0].company, 0);

  async function expectInnocentsWell() {
    project.open('go');
    const { items } = (await innocents.report()).tasks.innocent;
    assert.deepEqual(
      items.map(({ state, attempts }) => [state, attempts]),
      new Array(INNOCENTS).fill(['success', 1]),
    );
  }
  return { project, run, expectInnocentsWell, poison: async () => (await run.report()).tasks.poison };
}

describe.concurrent('beside tasks that share its process', () => {
  test('a spinner is ended by its timeout, and keeps what it logged', async ({ expect }) => {
    const { project, run, poison, expectInnocentsWell } = await runBesideInnocents(
      `timeout: '15s', async run() { await company(); console.log('spinning'); for (;;); }`,
    );
    expect(await poison()).toMatchObject({ state: 'failed', attempts: 1 });
    expect(await run.log('poison')).toBe('spinning\nTimeoutError: The attempt timed out after 15s.\n');
    expect(project.recordsOf('poison').map(({ pid }) => isRunning(pid))).toEqual([false]);
    await expectInnocentsWell();
  });

  test(
    'a computation that outlasts heartbeats runs once, times nobody out and holds up no new task',
    LONG,
    async ({ expect }) => {
      const { project, poison, expectInnocentsWell } = await runBesideInnocents(
        `async run() {
        await company();
        for (const end = Date.now() + ${HEARTBEAT_TIMEOUT_MS + 5000}; Date.now() < end; );
        record({ task: 'computed' });
      }`,
        { innocentOptions: `timeout: '14s',` },
      );
      await project.begin('later');
      await expectInnocentsWell();
      expect(await poison()).toMatchObject({ state: 'success', attempts: 1 });
      const order = project.records().map(({ task }) => task);
      expect(order).toEqual(['waiting', ...new Array(INNOCENTS).fill('innocent'), 'poison', 'later', 'computed']);
    },
  );

  test('a task that runs out of memory fails with that cause', async ({ expect }) => {
    const { poison, expectInnocentsWell } = await runBesideInnocents(
      `async run() { await company(); for (const kept = []; ; ) kept.push(new Array(100_000).fill(0.5)); }`,
      { env: { NODE_OPTIONS: '--max-old-space-size=200' } },
    );
    expect(await poison()).toMatchObject({ attempts: 1, error: expect.stringContaining('ran out of memory') });
    await expectInnocentsWell();
  });

  test('process.exit, an unhandled rejection and an uncaught exception repeat nobody', async ({ expect }) => {
    const { project, run, expectInnocentsWell } = await runBesideInnocents(`retries: 2, retryDelay: '10ms',
      async run({ attempt }) {
        await company();
        if (attempt === 1) process.exit(0);
        if (attempt === 2) return void Promise.reject(new Error('forgotten'));
        setTimeout(() => { throw new Error('from a timer'); });
        await sleep(50);
      }`);
    expect((await run.report('history')).tasks.poison.history.map(({ error }) => error.message)).toEqual([
      'The code called process.exit(0). Return or throw instead.',
      'Unhandled rejection: forgotten',
      'Uncaught exception: from a timer',
    ]);
    await expectInnocentsWell();
    expect(project.recordsOf('innocent')).toHaveLength(INNOCENTS);
  });
});

describe.concurrent('alone', async () => {
  const project = await projectOf(
    server,
    `const one = (id, options) => dag({ id, tasks: [task({ id, ...options })] });
    export default [
      one('batch', { inputs: { n: each([0, 1, 2, 3, 4]) }, batch: 5, timeout: '2s', run({ inputs: { n } }) {
        record({ task: 'batch', n });
        if (n === 1) for (;;);
        if (n === 3) process.kill(process.pid, 'SIGSEGV');
        return n;
      } }),
      one('deaf', { timeout: '200ms', run() { record({ task: 'deaf' }); return new Promise(() => {}); } }),
      one('late', { timeout: '100ms', run() { for (const end = Date.now() + 900; Date.now() < end; ); } }),
      one('killed', { isolate: true, run() { record({ task: 'killed' }); process.kill(process.pid, 'SIGKILL'); } }),
      one('isolated', { isolate: true, inputs: { n: each([0, 1]) }, retries: 1, retryDelay: '10ms', run({ attempt }) {
        record({ task: 'isolated' });
        if (attempt === 1) throw new Error('once more');
      } }),
    ];`,
  );
  await project.worker();
  const taskOf = async (id: string) => (await (await project.begin(id)).report()).tasks[id];

  test.sequential('the items of a batch that spin or crash fail, and the others run once', async ({ expect }) => {
    expect((await taskOf('batch')).items).toMatchObject([
      { state: 'success' },
      { state: 'failed', error: expect.stringContaining('timed out') },
      { state: 'success' },
      { state: 'failed', error: expect.stringContaining('crashed with SIGSEGV') },
      { state: 'success' },
    ]);
    expect(project.recordsOf('batch').map(({ n }) => n)).toEqual([0, 1, 2, 3, 4]);
  });

  test.sequential('a task that finishes late without yielding has timed out', async ({ expect }) => {
    expect(await taskOf('late')).toMatchObject({ state: 'failed', error: expect.stringContaining('timed out') });
  });

  test('a task that ignores its signal has been ended by the time it fails', async ({ expect }) => {
    expect((await taskOf('deaf')).error).toContain('timed out');
    expect(isRunning(project.recordsOf('deaf')[0].pid)).toBe(false);
  });

  test('a task whose process is killed three times fails, and says so', async ({ expect }) => {
    expect(await taskOf('killed')).toMatchObject({ state: 'failed', error: expect.stringMatching(/three|3/) });
    expect(project.recordsOf('killed')).toHaveLength(3);
  });

  test('with isolate, each attempt has a process of its own, which ends with it', async ({ expect }) => {
    expect((await taskOf('isolated')).state).toBe('success');
    const pids = project.recordsOf('isolated').map(({ pid }) => pid);
    expect(new Set(pids).size).toBe(4);
    expect(project.records().filter(({ pid }) => pids.includes(pid))).toHaveLength(4);
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  });
});
