// Until 2025a, the IANA database had Paraguay on UTC-4 from 23 March 2025. It stayed on UTC-3.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { keeperId } from '../../src/protocol/names.js';
import { stage } from '../client/stage.js';
import { runProcess, startProcess } from '../support/process.js';
import { fromCondaForge } from '../support/programs.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';
import { releasedBuild } from './builds.js';

const OLD_NODE = join(await fromCondaForge(['nodejs=22', 'icu=75']), 'node');

const march = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => `2025-03-${first + index}`);
const source = (end) => `export default dag({ id: 'asuncion', schedule: '@daily', timezone: 'America/Asuncion',
  start: '2025-03-20', end: '${end}', catchup: true, maxActiveRuns: 1, tasks: [step('a')] });`;

test('the two Nodes have zone data from either side of 2025a', async () => {
  expect((await runProcess(OLD_NODE, ['-p', 'process.versions.tz'])).stdout < '2025a').toBe(true);
  expect(process.versions.tz >= '2025a').toBe(true);
});

test.each([
  ['this release', async () => packagePath()],
  ['release 1', () => releasedBuild(1)],
])('a DAG that %s ran under old zone data goes on under new, and each day runs once', async (release, build) => {
  const server = await testServer();
  const { project, client, edit, deploy, days, ran, states } = await stage(server, source('2025-03-25'));
  const main = join(await build(), 'dist/src/cli/main.js');
  const onOldNode = (...args) =>
    startProcess(OLD_NODE, [main, ...args], { cwd: project.dir, env: { TEMPORAL_ADDRESS: server.address } });
  const succeeded = (count) => expect.poll(() => states('asuncion')).toEqual(Array(count).fill('success'));
  const dates = async () => (await client.runs({ dagId: 'asuncion' })).map(({ runId, interval }) => [runId, interval]);

  const oldWorker = onOldNode('worker');
  expect(await onOldNode('deploy').result()).toMatchObject({ code: 0 });
  await succeeded(6);
  expect(ran('asuncion').at(-1)).toMatchObject({ date: '2025-03-25T04:00:00.000Z', end: '2025-03-26T04:00:00.000Z' });
  const before = await dates();
  await oldWorker.kill();

  // Frozen code reads the process's zone data, so it cannot replay this keeper. Today's replays as it is.
  if (release === 'release 1') await (await temporalOf(project)).terminate(keeperId('asuncion'));
  const worker = await project.worker();
  await client.rerun('asuncion', '2025-03-24');
  await expect.poll(() => days('asuncion')).toEqual([...march(20, 25), '2025-03-24']);
  await succeeded(6);

  await worker.kill('SIGTERM');
  edit(source('2025-03-29'));
  await project.worker();
  const [{ changes }] = await deploy();
  expect(changes).toContainEqual(expect.stringContaining(`follows zone data ${process.versions.tz}`));
  await succeeded(10);
  expect(days('asuncion')).toEqual([...march(20, 25), '2025-03-24', ...march(26, 29)]);
  expect((await dates()).slice(0, 6)).toEqual(before);
  expect(await client.gaps('asuncion')).toEqual([]);
  expect((await client.status('asuncion', '2025-03-25 00:00')).state).toBe('success');
  expect((await project.cli('runs', 'asuncion')).stdout).not.toContain('01:00');

  expect(await deploy()).toMatchObject([{ action: 'unchanged' }]);
  if (release === 'this release') expect((await onOldNode('deploy').result()).stdout).toContain('asuncion: unchanged');

  const range = ['--start-time', '2025-03-23T00:00:00Z', '--end-time', '2025-03-25T12:00:00Z'];
  const target = ['--schedule-id', 'asuncion', '--address', server.address, '--overlap-policy', 'AllowAll'];
  expect(await runProcess('temporal', ['schedule', 'backfill', ...target, ...range])).toMatchObject({ code: 0 });
  await expect.poll(() => days('asuncion').slice(11)).toEqual(march(22, 24));
});
