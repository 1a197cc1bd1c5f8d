import { join } from 'node:path';
import { expect, test } from 'vitest';
import { day, stage } from '../client/stage.js';
import { runProcess, startProcess } from '../support/process.js';
import { testServer } from '../support/server.js';
import { releasedBuild } from './builds.js';

const midnight = (number) => `${day(number)}T00:00:00Z`;

test("what release 1 took from Temporal's CLI is not repeated, and what it left runs whole", async () => {
  const [server, build] = await Promise.all([testServer(), releasedBuild(1)]);
  const { project, client, days } = await stage(
    server,
    "export default dag({ id: 'd', ...january, tasks: [step('a')] });",
  );
  const cli = join(build, 'dist/src/cli/main.js');
  const options = { cwd: project.dir, env: { TEMPORAL_ADDRESS: server.address } };
  const backfill = (first, last, ...flags) =>
    server.temporal(
      ...['schedule', 'backfill', '--schedule-id', 'd'],
      ...['--start-time', midnight(first + 1), '--end-time', midnight(last + 1), ...flags],
    );
  const succeeded = async () => (await client.runs({ dagId: 'd' })).filter(({ state }) => state === 'success').length;

  const old = startProcess(process.execPath, [cli, 'worker'], options);
  await Promise.all([old.waitFor(/^ready/m), runProcess(process.execPath, [cli, 'deploy'], options)]);
  await backfill(1, 3, '--overlap-policy', 'AllowAll');
  await expect.poll(succeeded).toBe(3);
  await server.temporal('schedule', 'trigger', '--schedule-id', 'd');
  await expect.poll(succeeded).toBe(4);
  await old.kill('SIGTERM');

  await backfill(3, 15);
  await backfill(20, 21);
  await project.worker();
  await expect.poll(succeeded).toBe(18);
  // The Schedule still starts release 1's ticks.
  await backfill(22, 23);
  await expect.poll(succeeded).toBe(20);
  const expected = [...Array.from({ length: 15 }, (_, index) => index + 1), 20, 21, 22, 23, 31];
  expect(days('d').sort()).toEqual(expected.map(day));
}, 600_000);
