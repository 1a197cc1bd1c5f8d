import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../src/base/package-path.js';
import { scratchFolder, writeFiles } from './folder.js';
import { runProcess, startProcess, type ProcessOptions } from './process.js';

export const CLI = packagePath('dist/src/cli/main.js');

const ALIAS = `tempodag() { '${process.execPath}' '${CLI}' "$@"; }`;

/** The packages that a project's files can import, beside `tempodag` and `records`. */
const LINKED = ['zod', 'luxon', 'libsql'];

const RECORDS_MODULE = `import { appendFileSync, existsSync, readFileSync } from 'node:fs';
const dir = DIR;
const file = dir + '/records.jsonl';
export const record = (fields) =>
  appendFileSync(file, JSON.stringify({ at: Date.now(), pid: process.pid, ...fields }) + '\\n');
export const records = () => readFileSync(file, 'utf8').split('\\n').slice(0, -1).map((line) => JSON.parse(line));
export async function gate(name, signal) {
  while (!existsSync(dir + '/gates/' + name)) {
    signal?.throwIfAborted();
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}
`;

export interface ProjectOptions {
  /** The server that its commands use. */
  server?: { address: string };
  /** Text by relative path, such as `{ 'dags/etl.ts': '...' }`. */
  files?: Record<string, string>;
  /** Default: a unique one, so that projects on one server share no task queue. */
  name?: string;
  /** More variables for its commands. */
  env?: ProcessOptions['env'];
}

export type TestProject = ReturnType<typeof testProject>;

/**
 * A user's project in a scratch folder, with its own name and store. It runs `dist`, so build first.
 *
 * Its files can `import { record, records, gate } from 'records'`. `record({ task: 'load' })` appends a line, with
 * `at` and `pid`, that the test reads with `project.records()`. `await gate('go')` waits for `project.open('go')`.
 */
export function testProject({ server, files = {}, name = uniqueName(), env }: ProjectOptions = {}) {
  const dir = scratchFolder();
  const store = join(dir, '.tempodag', 'store');
  const recordsFile = join(dir, 'records.jsonl');
  writeFiles(dir, {
    'package.json': JSON.stringify({ name, type: 'module' }),
    'records.jsonl': '',
    'node_modules/records/package.json': JSON.stringify({ name: 'records', type: 'module', main: 'index.js' }),
    'node_modules/records/index.js': RECORDS_MODULE.replace('DIR', JSON.stringify(dir)),
    ...files,
  });
  mkdirSync(join(dir, 'dags'), { recursive: true });
  symlinkSync(packagePath(), join(dir, 'node_modules', 'tempodag'));
  for (const linked of LINKED) symlinkSync(packagePath('node_modules', linked), join(dir, 'node_modules', linked));

  const variables = { TEMPORAL_ADDRESS: server?.address, ...env };
  const lines = () => readFileSync(recordsFile, 'utf8').split('\n').slice(0, -1);
  /** Starts a command that keeps running, such as `dev`. */
  const start = (args: string[], more?: ProcessOptions['env']) =>
    startProcess(process.execPath, [CLI, ...args], { cwd: dir, env: { ...variables, ...more } });
  /** Runs `tempodag ...` to its end, giving `{ code, stdout, stderr, all }`. */
  const cli = (...args: string[]) => start(args).result();

  return {
    dir,
    name,
    store,
    /** The folder of DAG files. */
    dags: join(dir, 'dags'),
    /** For `connect`, `openContext` and `startWorker` in the test's own process. */
    clientOptions: { address: server?.address, project: name, store },
    /** Adds or replaces files. */
    write: (more: Record<string, string>) => writeFiles(dir, more),
    /** What tasks have recorded so far, oldest first. */
    records: () => lines().map((line) => JSON.parse(line)),
    /** Lets tasks through `gate(name)`, from now on. */
    open: (gate: string) => writeFiles(dir, { [`gates/${gate}`]: '' }),
    start,
    cli,
    /** Runs a line of shell in which `tempodag` is our CLI, as for a pipe. */
    shell: (line: string) => runProcess('sh', ['-c', `${ALIAS}; ${line}`], { cwd: dir, env: variables }),
    /** Starts `tempodag LINE` on a terminal. Answer it with `type`. */
    terminal: (line: string) =>
      startProcess('script', ['-qec', `stty cols 120 rows 40; ${ALIAS}; tempodag ${line}`, '/dev/null'], {
        cwd: dir,
        env: { TERM: 'xterm', SHELL: '/bin/sh', ...variables },
        interactive: true,
      }),
    /** Runs `tempodag ... --json` and parses its stdout. Rejects if the exit code is above 1. */
    async json(...args: string[]) {
      const { code, stdout, all } = await cli(...args, '--json');
      if (code !== 0 && code !== 1) throw new Error(`tempodag ${args.join(' ')} exited ${code}:\n${all}`);
      return JSON.parse(stdout);
    },
    /** Starts `tempodag worker ...` and resolves once it polls. `kill()` on the result is `kill -9`. */
    async worker(args: string[] = [], more?: ProcessOptions['env']) {
      const worker = start(['worker', ...args], more);
      await worker.waitFor(/^ready/m);
      return worker;
    },
  };
}

function uniqueName() {
  return `test-${randomBytes(4).toString('hex')}`;
}
