import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { EXIT } from '../../src/cli/exit.js';
import { prepareRun } from '../../src/cli/run/request.js';
import { scratchFolder } from '../support/folder.js';
import { descendantsOf, isAlive } from '../support/process.js';
import { testProject } from '../support/project.js';
import { deadAddress } from '../support/server.js';

const daily = `schedule: '@daily', start: '2024-01-01', timezone: 'Asia/Kolkata'`;
const project = testProject({
  // It must use its own server, whatever the environment says.
  server: { address: await deadAddress() },
  env: { TEMPORAL_API_KEY: 'for-the-cluster' },
  files: {
    'dags/sum.ts': `import { dag, each, params, task } from 'tempodag';
      import { z } from 'zod';
      console.log('printed while loading');
      const list = task({ id: 'list', inputs: { p: params(z.object({ upTo: z.number().default(2) })) },
        run: ({ inputs }) => Array.from({ length: inputs.p.upTo }, (_, index) => index + 1) });
      const double = task({ id: 'double', inputs: { n: each(list) }, run: ({ inputs, log }) => (log('doubling', inputs.n), inputs.n * 2) });
      const sum = task({ id: 'sum', inputs: { all: double }, run: ({ inputs }) => inputs.all.reduce((a, b) => a + b, 0) });
      export default dag({ id: 'sum', ${daily}, tasks: [sum] });`,
    'dags/fails.ts': `import { dag, task } from 'tempodag';
      const breaks = task({ id: 'breaks', retries: 1, retryDelay: '10ms', run({ attempt, log }) {
        log('trying', attempt);
        throw new Error('no such table', { cause: new Error('the schema is gone') });
      } });
      export default dag({ id: 'fails', tasks: [task({ id: 'below', after: [breaks], run() {} })] });`,
    'dags/slow.ts': `import { dag, task } from 'tempodag';
      import { gate, record } from 'records';
      const work = task({ id: 'work', run: ({ signal, log }) => (log('working'), gate('never', signal)) });
      export default dag({ id: 'slow', tasks: [task({ id: 'tidy', after: [work], teardown: true, run: () => record({ task: 'tidy' }) })] });`,
    'dags/gated.ts': `import { approval, dag, task } from 'tempodag';
      export default dag({ id: 'gated', tasks: [task({ id: 'ship', after: [approval({ id: 'sign_off' })], run: () => 'shipped' })] });`,
  },
});

describe.concurrent('run', () => {
  test('prints only the run on stdout, with logs and progress on stderr', async () => {
    const { code, stdout, stderr } = await project.cli(
      'run',
      '--dag',
      'sum',
      '--date',
      '2024-10-01',
      '--params',
      '{"upTo":3}',
      '--json',
    );
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      dagId: 'sum',
      runId: 'sum/2024-09-30T18:30:00.000Z',
      state: 'success',
      kind: 'manual',
      timezone: 'Asia/Kolkata',
      interval: { start: '2024-09-30T18:30:00.000Z', end: '2024-10-01T18:30:00.000Z' },
      rerun: 0,
      tasks: {
        double: { items: [{ key: '0' }, { key: '1' }, { key: '2' }] },
        sum: { state: 'success', attempts: 1, output: 12 },
      },
    });
    expect(stderr).toMatch(/double\[2\] \|.*doubling 3/);
    expect(stderr).toContain('sum: success');
    expect(existsSync(join(project.dir, '.tempodag'))).toBe(false);
  });

  test("exits 1 with each attempt's log and the stack, and shows no earlier run's log", async () => {
    const env = { TEMPODAG_STORE: scratchFolder() };
    await project.start(['run', 'dags/fails.ts', '--date', '2024-10-01'], env).result();
    const { code, stdout } = await project.start(['run', 'dags/fails.ts', '--date', '2024-10-01'], env).result();
    expect(code).toBe(1);
    expect(stdout.match(/trying \d/g)).toEqual(['trying 1', 'trying 2']);
    expect(stdout).toMatch(/fails\.ts:4:.*the schema is gone/s);
    expect(stdout).toMatch(/^below +upstream_failed/m);
    expect(readdirSync(env.TEMPODAG_STORE)).toEqual([]);
  });

  test('runs one task on given inputs', async () => {
    const run = await project.json('run', 'dags/sum.ts', '--task', 'sum', '--input', 'all=[20, 22]');
    expect(run).toMatchObject({ state: 'success', tasks: { sum: { output: 42 } } });
    expect(run.tasks.list?.attempts ?? 0).toBe(0);
  });

  test('bad input exits 2', async () => {
    expect(await project.cli('run', '--json')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('Choose one with --dag'),
    });
  });

  test.each([
    [{ params: { upTo: '3' } }, 'upTo'],
    [{ date: '2023-12-31' }, 'before the start'],
    [{ task: 'dubble' }, 'Did you mean "double"?'],
    [{ task: 'sum' }, 'Add --input all=JSON'],
    [{ task: 'sum', input: { al: 1 } }, 'Did you mean "all"?'],
  ])('refuses %j', async (request, message) => {
    const refusal = await prepareRun(join(project.dags, 'sum.ts'), project.name, { date: 'latest', ...request }).catch(
      (error) => error,
    );
    expect([EXIT[refusal.code], refusal.message]).toEqual([2, expect.stringContaining(message)]);
  });

  test('Ctrl-C cancels, runs the teardown, and leaves no process or file', async ({ expect }) => {
    const TMPDIR = scratchFolder();
    const running = project.start(['run', 'dags/slow.ts', '--json'], { TMPDIR });
    await running.waitFor(/working/);
    const started = descendantsOf(running.pid);
    expect(await running.interrupt()).toBe(1);
    expect(JSON.parse((await running.result()).stdout)).toMatchObject({
      state: 'cancelled',
      tasks: { work: { state: 'cancelled' }, tidy: { state: 'success' } },
    });
    expect(project.records()).toMatchObject([{ task: 'tidy' }]);
    expect(started.length).toBeGreaterThan(1);
    await expect.poll(() => started.filter(isAlive)).toEqual([]);
    expect(readdirSync(TMPDIR).filter((name) => name.startsWith('tempodag-run'))).toEqual([]);
  });

  test('asks for an approval on a terminal', async () => {
    const running = project.terminal('run dags/gated.ts');
    await running.waitFor(/Approve sign_off\? \[y\/n\]/);
    running.type('Yes\n');
    expect(await running.result()).toMatchObject({ code: 0, all: expect.stringMatching(/ship +success .*"shipped"/) });
  });

  test('says so when there is no terminal to ask on, unless told to approve', async () => {
    expect(await project.cli('run', 'dags/gated.ts')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--approve'),
    });
    expect((await project.json('run', 'dags/gated.ts', '--approve')).state).toBe('success');
  });
});
