import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { testProject } from '../support/project.js';
import { deadAddress } from '../support/server.js';
import { inProcess } from './in-process.js';

const NIGHTLY = `import { dag, task } from 'tempodag';
  const first = task({ id: 'first', run: () => 1 });
  const second = task({ id: 'second', inputs: { first }, run: () => 2 });
  export default dag({ id: 'nightly', schedule: '30 2 * * *', timezone: 'America/New_York', start: '2024-01-01', tasks: [second] });`;
const REPORT = `import { dag, waitFor } from 'tempodag';
  export default dag({ id: 'report', schedule: '@daily', start: '2024-01-01', tasks: [waitFor({ id: 'wait', dag: 'nightly' })] });`;

const project = testProject({
  server: { address: await deadAddress() },
  files: {
    'dags/nightly.ts': `${NIGHTLY} console.log('printed while loading'); setInterval(() => {}, 1000);`,
    'dags/report.ts': REPORT,
    'broken/cron.ts': `import { dag, task } from 'tempodag';
      export default dag({ id: 'bad_cron', schedule: '61 * * * *', start: '2024-01-01', tasks: [task({ id: 'a', run() {} })] });`,
    'broken/syntax.ts': 'export default {{',
    'broken/good.ts': `import { dag, task } from 'tempodag';
      export default dag({ id: 'good', tasks: [task({ id: 'a', run() {} })] });`,
    'unruly/a.ts': "Promise.reject(new Error('no database')); await new Promise((go) => setTimeout(go, 1));",
    'unruly/b.ts': 'await new Promise(() => {});',
    'unruly/c.ts': REPORT,
    // Every Temporal package is CommonJS, so it shows in this cache however it was imported.
    'spy.cjs': `process.on('exit', () => console.error('temporal modules:', Object.keys(require.cache).filter((path) => path.includes('@temporalio')).length));`,
  },
});

const { cli, json } = inProcess(project);
/** The same DAGs, fit to be loaded in this process. */
const plain = testProject({ files: { 'dags/nightly.ts': NIGHTLY, 'dags/report.ts': REPORT } });

describe.concurrent('without a server', () => {
  test('--help and check load no Temporal code, and a command that connects does', async () => {
    const spy = async (word: string) => (await project.start([word], { NODE_OPTIONS: '-r ./spy.cjs' }).result()).stderr;
    expect(await spy('--help')).toContain('temporal modules: 0');
    expect(await spy('check')).toContain('temporal modules: 0');
    expect(await spy('dags')).toMatch(/temporal modules: [1-9]/);
  });

  test('the reference names every command of --help', async () => {
    const { code, stdout } = await project.cli('--help');
    const commands = [...stdout.matchAll(/^ {2}(?!tempodag|help)([a-z]+) {2,}/gm)].map(([, name]) => name);
    const reference = readFileSync(packagePath('docs/cli.md'), 'utf8');
    expect([code, commands.length]).toEqual([0, 33]);
    expect(commands.filter((name) => !new RegExp(`\`${name}[ \`]`).test(reference))).toEqual([]);
  });

  test('--version', async () => {
    const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
    expect(await project.cli('--version')).toMatchObject({ code: 0, stdout: `${version}\n` });
  });

  test.each([
    [['bakcfill'], "error: Unknown command 'bakcfill'. Did you mean backfill?\nSee `tempodag --help`."],
    [['status', 'a'], "Missing required argument 'DATE'."],
    [['runs', '--state', 'broken'], 'Choose one of queued, running'],
    [['backfill', 'a', '--from', '2024-10-01'], '--to'],
    [['trigger', 'a', '--params', '{a: 1}'], 'Write JSON in single quotes'],
    [['trigger', 'a', '--params', '{"id": 9007199254740993}'], 'Write it as a string.'],
    [['deploy', '--prune', '--project', ' '], 'Give a value'],
    [['deploy', '--prune', '--namespace', ''], 'Give a value'],
    [['check', 'nowhere'], 'nowhere'],
    [['graph', plain.dags, '--dag', 'nihgtly'], 'Did you mean "nightly"?'],
    [['intervals', plain.dags, '--from', '01/10/2024'], 'ambiguous'],
  ])('bad input exits 2 with no stack, and says $1', async (args, message) => {
    const { code, stderr } = await cli(...args);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test.each([['dags'], ['deploy'], ['worker']])('%s exits 3 and names the address', async (command) => {
    const address = await deadAddress();
    const { code, stdout, stderr } = await project.cli(command, '--address', address, '--json');
    expect({ code, stdout, stderr }).toEqual({ code: 3, stdout: '', stderr: expect.stringContaining(address) });
  });

  test('check reports every fault, and the DAGs beside them', async () => {
    const { code, stdout, stderr } = await project.cli('check', 'broken', '--json');
    expect(code).toBe(2);
    expect(stderr).toMatch(/syntax\.ts.*cron\.ts.*bad_cron/s);
    expect(JSON.parse(stdout)).toMatchObject({ dags: [{ dagId: 'good' }], faults: [{}, { dagId: 'bad_cron' }] });
  });

  test('check outlasts a file that leaves a rejection or never finishes, and names the file of a bad wait', async () => {
    const { code, stderr } = await project.cli('check', 'unruly');
    expect(code).toBe(2);
    expect(stderr.trimEnd().split('\n')).toEqual([
      expect.stringMatching(/^warning: .*a\.ts: .*no database/),
      expect.stringMatching(/^error: unruly.b\.ts: .*never settles/),
      expect.stringMatching(/^error: unruly.c\.ts: .*unknown DAG "nightly"/),
    ]);
  });

  test('graph draws tasks or DAGs, in a format named in any case', async () => {
    expect((await project.cli('graph', '--dag', 'nightly', '--format', 'DOT')).stdout).toMatch(
      /^digraph.*"first" -> "second"/s,
    );
    expect((await cli('graph', plain.dags, '--format', 'Mermaid')).stdout).toMatch(/^flowchart.*nightly.*report/s);
    expect((await cli('graph', join(plain.dags, 'nightly.ts'))).stdout).toMatch(/first.*second/s);
    expect((await json('graph', plain.dags)).nightly).toContainEqual({ id: 'second', parents: ['first'] });
  });

  test('intervals crosses a clock change, and by default begins after now', async () => {
    expect(await project.json('intervals', 'dags/nightly.ts', '--from', '2024-03-09', '--count', '2')).toEqual({
      nightly: [
        { start: '2024-03-09T07:30:00.000Z', end: '2024-03-10T07:30:00.000Z' },
        { start: '2024-03-10T07:30:00.000Z', end: '2024-03-11T06:30:00.000Z' },
      ],
    });
    const now = Date.now();
    expect(Date.parse((await json('intervals', plain.dags)).report[0].start)).toBeGreaterThanOrEqual(now);
    expect((await json('intervals', plain.dags, '--from', '1999-01-01')).report[0].start).toBe(
      '2024-01-01T00:00:00.000Z',
    );
  });

  test('large output is whole behind a slow reader, and a closed pipe is no error', async () => {
    const large = 'tempodag intervals dags/report.ts --count 20000 --json';
    const slow = await project.shell(`${large} | while read -r line; do echo "$line"; done`);
    expect(JSON.parse(slow.stdout).report).toHaveLength(20_000);
    expect(await project.shell(`{ ${large}; echo "exit $?" >&2; } | head -1`)).toMatchObject({
      stdout: '{\n',
      stderr: 'exit 0\n',
    });
  });

  test('init fills an empty folder, and overwrites nothing in a used one', async () => {
    const used = testProject({ files: { 'tsconfig.json': 'mine' } });
    expect(await used.json('init')).toEqual({
      created: ['.gitignore', 'dags/orders.ts', 'test/orders.test.ts'],
      kept: ['package.json', 'tsconfig.json'],
    });
    expect(readFileSync(join(used.dir, 'tsconfig.json'), 'utf8')).toBe('mine');

    expect((await used.cli('init', 'My Pipelines')).stdout).toContain("cd 'My Pipelines'\n  npm install\n");
    expect(JSON.parse(readFileSync(join(used.dir, 'My Pipelines/package.json'), 'utf8')).name).toBe('my-pipelines');
    expect(await cli('init', join(used.dir, 'tsconfig.json'))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Cannot write'),
    });
  });
});
