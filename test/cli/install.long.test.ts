import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { devPackageRange, DEV_PACKAGES } from '../../src/cli/starter.js';
import { scratchFolder, writeFiles } from '../support/folder.js';
import { startProcess } from '../support/process.js';
import { devPorts } from './dev-ports.js';
import { installPacked, succeed } from './packed.js';

// One install serves both projects, which lie below it and differ in their package.json.
const root = scratchFolder({ 'package.json': '{}' }, 'tempodag install ');
const bin = (name: string) => join(root, 'node_modules', '.bin', name);

beforeAll(async () => {
  const tools = DEV_PACKAGES.map((name) => `${name}@${devPackageRange(name)}`);
  await installPacked(root, tools);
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
