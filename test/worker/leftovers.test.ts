// What one task leaves behind, and text that Temporal cannot take, must harm no other task and no worker.
import { describe, test, vi } from 'vitest';
import { testServer } from '../support/server.js';
import { isRunning } from './processes.js';
import { projectOf } from './runs.js';

const server = await testServer();

const project = await projectOf(
  server,
  `import { exec, spawn } from 'node:child_process';
  import { once } from 'node:events';
  import { openSync } from 'node:fs';
  const only = (id, run, more) => dag({ id, tasks: [task({ id, run, ...more })] });
  const kept = [];
  const fill = (mb) => Array.from({ length: mb }, () => new Array(131_072).fill(0.5));
  const marked = (name, then) => () => (record({ task: name }), then());
  const half = '😀😀'.slice(0, 3);

  export default [
    only('half', () => { throw Object.assign(new Error('bad row: ' + half), { name: half }); }),
    only('cut', () => { throw new Error('x'.repeat(3999) + '😀'); }),
    dag({ id: 'keyed', tasks: [task({ id: 'm', inputs: { n: each([half], { key: String }) }, run() { throw new Error('no'); } })] }),
    only('memory', marked('memory', () => void kept.push(fill(150)))),
    only('some_memory', marked('some_memory', () => void kept.push(fill(70)))),
    only('hungry', marked('hungry', () => fill(190).length)),
    only('files', marked('files', () => { for (let count = 0; count < 600; count++) openSync(process.execPath); })),
    only('timer', marked('timer', () => {
      setInterval(() => { if (records().some(({ task }) => task === 'patient')) for (;;); }, 20);
    })),
    only('patient', marked('patient', () => sleep(300, 'well')), { timeout: '4s' }),
    only('spawner', async ({ signal }) => {
      record({ task: 'child', child: spawn('sleep', ['100']).pid });
      const [orphan] = await once(exec('sleep 100 >/dev/null 2>&1 & echo $!').stdout, 'data');
      record({ task: 'child', child: Number(orphan) });
      await gate('never', signal);
    }, { timeout: '3s' }),
    dag({ id: 'background', tasks: [shell({ id: 'background', command: 'sleep 100 & echo $!; exit 1' })] }),
    only('resumes', async ({ progress, saveProgress }) => {
      if (progress) return progress;
      await saveProgress({ page: 7 });
      process.kill(process.pid, 'SIGKILL');
    }),
  ];`,
);
await project.worker([], { NODE_OPTIONS: '--max-old-space-size=256 --max-semi-space-size=1' });

const ran = async (id: string) => (await (await project.begin(id)).report()).tasks[id];
const pidsOf = (name: string) => project.recordsOf(name).map(({ pid }) => pid);

describe('half of an emoji', () => {
  test('in an error fails the task, and the worker goes on', async ({ expect }) => {
    expect(await ran('half')).toMatchObject({ state: 'failed', attempts: 1, error: 'bad row: 😀\ufffd' });
    expect((await ran('cut')).error).toMatch(/^x{3999}\ufffd…/);
  });

  test("in an item's key lets its run close as failed", async ({ expect }) => {
    expect(await (await project.begin('keyed')).report()).toMatchObject({ state: 'failed' });
  });
});

describe('a process that a task has leaked into', () => {
  test.for(['memory', 'files'])('is retired for its %s', async (id, { expect }) => {
    expect(await ran(id)).toMatchObject({ state: 'success' });
    await expect.poll(() => isRunning(pidsOf(id)[0])).toBe(false);
  });

  test('does not fail the next task for want of memory', async ({ expect }) => {
    await ran('some_memory');
    expect(await ran('hungry')).toMatchObject({ state: 'success', attempts: 1, output: 190 });
    expect(pidsOf('hungry')).toEqual([pidsOf('some_memory')[0], expect.any(Number)]);
  });

  test('does not time the next task out with a timer that spins', async ({ expect }) => {
    await ran('timer');
    expect(await ran('patient')).toMatchObject({ state: 'success', attempts: 1, output: 'well' });
    expect(pidsOf('patient')).toEqual([pidsOf('timer')[0], expect.any(Number)]);
  });
});

describe('a failed attempt ends its processes', () => {
  test('when a task times out', async ({ expect }) => {
    expect(await ran('spawner')).toMatchObject({ state: 'failed', error: expect.stringContaining('timed out') });
    const children = project.recordsOf('child').map(({ child }) => child);
    expect(children).not.toEqual([]);
    await vi.waitUntil(() => !children.some(isRunning), 60_000);
  });

  test('when a program leaves one in the background', async ({ expect }) => {
    const run = await project.begin('background');
    expect(await run.report()).toMatchObject({ state: 'failed' });
    const child = parseInt(await run.log('background'));
    expect(child).toBeGreaterThan(0);
    await vi.waitUntil(() => !isRunning(child), 60_000);
  });
});

test('an attempt that lost its process goes on from what it saved', async ({ expect }) => {
  expect(await ran('resumes')).toMatchObject({ state: 'success', attempts: 1, output: { page: 7 } });
});
