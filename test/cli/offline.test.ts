import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../src/package-path.js';
import { testProject } from '../support/project.js';
import { deadAddress } from '../support/server.js';

const project = testProject({
  server: { address: await deadAddress() },
  files: {
    'dags/nightly.ts': `import { dag, task } from 'tempodag';
      console.log('printed while loading');
      setInterval(() => {}, 1000);
      const first = task({ id: 'first', run: () => 1 });
      const second = task({ id: 'second', inputs: { first }, run: () => 2 });
      export default dag({ id: 'nightly', schedule: '30 2 * * *', timezone: 'America/New_York', start: '2024-01-01', tasks: [second] });`,
    'dags/report.ts': `import { dag, waitFor } from 'tempodag';
      export default dag({ id: 'report', schedule: '@daily', start: '2024-01-01', tasks: [waitFor({ id: 'wait', dag: 'nightly' })] });`,
    'broken/cron.ts': `import { dag, task } from 'tempodag';
      export default dag({ id: 'bad_cron', schedule: '61 * * * *', start: '2024-01-01', tasks: [task({ id: 'a', run() {} })] });`,
    'broken/syntax.ts': 'export default {{',
    'broken/good.ts': `import { dag, task } from 'tempodag';
      export default dag({ id: 'good', tasks: [task({ id: 'a', run() {} })] });`,
    // Every Temporal package is CommonJS, so it shows in this cache however it was imported.
    'spy.cjs': `process.on('exit', () => console.error('temporal modules:', Object.keys(require.cache).filter((path) => path.includes('@temporalio')).length));`,
  },
});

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
    expect([code, commands.length]).toEqual([0, 28]);
    expect(commands.filter((name) => !new RegExp(`\`${name}[ \`]`).test(reference))).toEqual([]);
  });

  test('--version', async () => {
    const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
    expect(await project.cli('--version')).toMatchObject({ code: 0, stdout: `${version}\n` });
  });

  test.each([
    [['stauts'], 'Did you mean status?'],
    [['status', 'a'], "missing required argument 'DATE'"],
    [['runs', '--state', 'broken'], 'Choose one of queued, running'],
    [['backfill', 'a', '--from', '2024-10-01'], '--to'],
    [['trigger', 'a', '--params', '{a: 1}'], 'Write JSON in single quotes'],
    [['check', 'nowhere'], 'nowhere'],
    [['graph', '--dag', 'nihgtly'], 'Did you mean "nightly"?'],
    [['intervals', '--from', '01/10/2024'], 'ambiguous'],
  ])('%j exits 2 with a message and no stack', async (args, message) => {
    const { code, stderr } = await project.cli(...args);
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

  test('graph draws tasks or DAGs, in a format named in any case', async () => {
    expect((await project.cli('graph', '--dag', 'nightly', '--format', 'DOT')).stdout).toMatch(
      /^digraph.*"first" -> "second"/s,
    );
    expect((await project.cli('graph', '--format', 'Mermaid')).stdout).toMatch(/^flowchart.*nightly.*report/s);
    expect((await project.cli('graph', 'dags/nightly.ts')).stdout).toMatch(/first.*second/s);
    expect((await project.json('graph')).nightly).toContainEqual({ id: 'second', parents: ['first'] });
  });

  test('intervals crosses a clock change, and by default begins after now', async () => {
    expect(await project.json('intervals', 'dags/nightly.ts', '--from', '2024-03-09', '--count', '2')).toEqual({
      nightly: [
        { start: '2024-03-09T07:30:00.000Z', end: '2024-03-10T07:30:00.000Z' },
        { start: '2024-03-10T07:30:00.000Z', end: '2024-03-11T06:30:00.000Z' },
      ],
    });
    const now = Date.now();
    expect(Date.parse((await project.json('intervals')).report[0].start)).toBeGreaterThanOrEqual(now);
    expect((await project.json('intervals', '--from', '1999-01-01')).report[0].start).toBe('2024-01-01T00:00:00.000Z');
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
    expect(await used.cli('init', 'tsconfig.json')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Cannot write'),
    });
  });
});
