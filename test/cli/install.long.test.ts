import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../src/package-path.js';
import { devPackageRange, DEV_PACKAGES } from '../../src/cli/starter.js';
import { scratchFolder, writeFiles } from '../support/folder.js';
import { runProcess, startProcess } from '../support/process.js';
import { devPorts } from './dev-ports.js';

// One install serves both projects, which lie below it and differ in their package.json.
const root = scratchFolder({ 'package.json': '{}' }, 'tempodag install ');
const bin = (name: string) => join(root, 'node_modules', '.bin', name);

async function succeed(cwd: string, program: string, ...args: string[]) {
  const env = program === 'npm' ? { NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS } : {};
  const { code, stdout, all } = await runProcess(program, args, { cwd, env });
  expect(code, all).toBe(0);
  return stdout;
}

/** The tarball of what is built, or with `npm run test:install` the last commit, which npm takes minutes to build. */
async function source() {
  if (process.env.INSTALL_FROM === 'git') return `git+${pathToFileURL(packagePath())}`;
  const pack = ['pack', '--ignore-scripts', '--silent', '--pack-destination', root];
  return `./${(await succeed(packagePath(), 'npm', ...pack)).trim().split('\n').at(-1)}`;
}

beforeAll(async () => {
  const tools = DEV_PACKAGES.map((name) => `${name}@${devPackageRange(name)}`);
  await succeed(root, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', await source(), ...tools);
}, 900_000);

describe.each(['module', 'commonjs'])('the installed package, in a project of type %s', (type) => {
  const cwd = join(root, type);

  beforeAll(async () => {
    if (type === 'commonjs') writeFiles(cwd, { 'package.json': '{ "name": "older" }' });
    await succeed(root, bin('tempodag'), 'init', type);
  });

  test.concurrent("the starter's types and test pass", async () => {
    await succeed(cwd, bin('tsc'));
    expect(await succeed(cwd, bin('vitest'), 'run')).toContain('1 passed');
  });

  test.concurrent('runs a DAG', async () => {
    const run = JSON.parse(await succeed(cwd, bin('tempodag'), 'run', '--json'));
    expect(run).toMatchObject({ state: 'success', tasks: { total: { output: 42 } } });
  });
});

test('dev puts the starter on its schedule, and serves the UI', async () => {
  const cwd = join(root, 'module');
  const dev = startProcess(bin('tempodag'), ['dev', ...(await devPorts()).flags], { cwd });
  const [, url] = await dev.waitFor(/^ready.*?(http\S+)/m);
  const page = await (await fetch(`${url}/dags/orders`)).text();
  const script = await fetch(new URL(page.match(/<script[^>]* src="([^"]+)"/)![1], url));
  expect([script.status, script.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);
  const dags = async () => (await fetch(`${url}/api/dags`)).json();
  await expect.poll(dags).toMatchObject([{ dagId: 'orders', lastRun: { state: 'success', kind: 'scheduled' } }]);
  expect(await dev.interrupt()).toBe(0);
});

test('an install gets the very SDK that built the workflow bundle, since no other can run it', () => {
  const { dependencies } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  const [, built] = readFileSync(packagePath('dist/workflow-bundle.js'), 'utf8').match(/"sdkVersion":"(.+?)"/)!;
  const sdk = Object.keys(dependencies).filter((name) => /^@temporalio\/(?!envconfig)/.test(name));
  expect(new Set(sdk.map((name) => dependencies[name]))).toEqual(new Set([built]));
});
