import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { serverArguments } from '../../src/server/arguments.js';
import { findTemporal } from '../../src/server/binary.js';
import { isPortFree } from '../../src/server/ports.js';
import { startServer } from '../../src/server/server.js';
import { scratchFolder } from '../support/folder.js';
import { startProcess } from '../support/process.js';
import { freePort, testServer } from '../support/server.js';

test('keeps its data through kill -9, with long retention', async () => {
  const server = await testServer();
  await server.temporal('workflow', 'start', '--type', 'any', '--task-queue', 'any', '--workflow-id', 'kept');
  await server.restart();
  expect(await server.temporal('workflow', 'describe', '--workflow-id', 'kept')).toContain('kept');
  const namespace = JSON.parse(
    await server.temporal('operator', 'namespace', 'describe', '-n', 'default', '-o', 'json'),
  );
  expect(namespace.config.workflowExecutionRetentionTtl).toBe(`${3650 * 86_400}s`);
});

test('refuses a busy port, and a data folder in use', async () => {
  const dataDir = scratchFolder();
  const port = await freePort();
  await testServer({ dataDir, port });
  await expect(startServer({ port })).rejects.toThrow(`Port ${port}, for the Temporal server, is already in use`);
  await expect(startServer({ uiPort: port })).rejects.toThrow(`Port ${port}, for Temporal's UI, is already in use`);
  await expect(startServer({ dataDir })).rejects.toThrow(`${dataDir} is in use by process ${process.pid}`);
});

test('refuses a file as the data folder', async () => {
  const dataDir = join(scratchFolder({ file: '' }), 'file');
  await expect(startServer({ dataDir })).rejects.toMatchObject({ code: 'bad_input' });
});

test('says why the server did not start', async () => {
  const dataDir = scratchFolder({ 'temporal.db': 'This is not a database, though it is long enough to be read.' });
  await expect(startServer({ dataDir })).rejects.toThrow(/did not start: .*not a database/s);
});

test('ends when its parent is killed, and the next one takes over the data folder', async () => {
  const settings = { dataDir: scratchFolder(), port: await freePort() };
  const script = `const { startServer } = await import('${pathToFileURL(packagePath('dist/src/server/server.js'))}');
    await startServer(${JSON.stringify(settings)});
    console.log('ready');`;
  const parent = startProcess(process.execPath, ['--input-type=module', '-e', script]);
  await parent.waitFor(/ready/);
  expect(await isPortFree(settings.port)).toBe(false);
  await parent.kill();
  await expect.poll(() => isPortFree(settings.port)).toBe(true);
  await testServer(settings);
});

test("Temporal's HTTP API, which is always on, answers no page", async () => {
  const [port, httpPort] = [await freePort(), await freePort()];
  const server = startProcess(await findTemporal(), [...serverArguments({ port }), '--http-port', String(httpPort)]);
  await server.waitFor(/Server: /);
  // A page may have a name that resolves to loopback, and any page may post to loopback itself.
  for (const host of ['elsewhere.example', '127.0.0.1', 'localhost']) {
    const headers = { host: `${host}:${httpPort}` };
    const asked = request({ host: '127.0.0.1', port: httpPort, path: '/api/v1/namespaces', headers }).end();
    const [response] = await once(asked, 'response');
    expect(response.resume().statusCode, host).toBe(403);
  }
  await server.kill();
});

test('listens on loopback, tuned unless told otherwise, and takes more dynamic config', () => {
  const tuned = serverArguments({ port: 1, dataDir: 'data', dynamicConfig: { 'a.b': '1s' } }).join(' ');
  expect(tuned).toContain('--ip 127.0.0.1');
  expect(tuned).toContain('system.enableActivityEagerExecution=true');
  expect(tuned).toContain('--sqlite-pragma journal_mode=WAL');
  expect(tuned).toContain('--sqlite-pragma synchronous=FULL');
  expect(tuned).toContain('--dynamic-config-value a.b="1s"');
  expect(serverArguments({ port: 1, dataDir: 'data', tuned: false }).join(' ')).not.toMatch(/Eager|pragma/);
});
