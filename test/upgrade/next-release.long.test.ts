// Today's code hands over only once it is frozen, so these tests freeze it.
import { beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { FORMAT } from '../../src/protocol/release.js';
import { releasedBuild } from './builds.js';
import { nextBuild } from './next-build.js';
import { upgradeStage } from './stage.js';

let next;
beforeAll(async () => void (next = await nextBuild()));

test.each([
  ["today's code", packagePath],
  ['release 1', () => releasedBuild(1)],
])('the next release takes over from %s', async (_, build) => {
  const stage = await upgradeStage(expect, await build(), next);
  const worker = await stage.old.worker();
  await stage.leaveWorkHalfDone();
  await worker.kill();
  await stage.sendOldRequests();

  await stage.current.worker();
  await expect.poll(stage.openReleases).toEqual([FORMAT + 1]);
  await stage.markRemoteTask();
  await stage.finishAndCheck();
});
