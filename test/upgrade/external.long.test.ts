import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FORMAT, releaseIn } from '../../src/protocol/release.js';
import { otherApplication } from '../support/other-application.js';
import { startProcess } from '../support/process.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';
import { day, stage } from '../client/stage.js';
import { nextBuild } from './next-build.js';

test("a handover waits for another application's workflow, which is not started again and can still be cancelled", async () => {
  const [server, next] = await Promise.all([testServer(), nextBuild()]);
  const { project, client, deploy, ran } = await stage(
    server,
    `const held = t.workflow({ id: 'held', type: 'hold', taskQueue: 'billing' });
    const last = step('last', { inputs: { held } }, ({ inputs }) => record({ dag: 'got', value: inputs.held }));
    export default ['kept', 'stopped'].map((id) => dag({ id, ...january, tasks: [last] }));`,
  );
  const [other, worker] = await Promise.all([
    otherApplication(server, { taskQueue: 'billing' }),
    project.worker(),
    deploy(),
  ]);
  const { describe } = await temporalOf(project);
  const [kept, stopped] = await Promise.all(['kept', 'stopped'].map((id) => client.trigger(id, { date: day(1) })));
  await expect.poll(() => [other.seen('kept'), other.seen('stopped')]).toEqual([['began'], ['began']]);
  await worker.kill();

  const env = { TEMPORAL_ADDRESS: server.address };
  startProcess(process.execPath, [join(next, 'dist/src/cli/main.js'), 'worker'], { cwd: project.dir, env });
  const hasBegunHandover = async ({ runId }) => {
    const { events } = await other.temporal.workflow.getHandle(runId).fetchHistory();
    return events.some((event) => event.markerRecordedEventAttributes);
  };
  await expect.poll(() => Promise.all([kept, stopped].map(hasBegunHandover))).toEqual([true, true]);

  await other.temporal.workflow.getHandle(stopped.runId).cancel();
  await other.release(other.ids('kept')[0]);
  const statuses = () => Promise.all([kept, stopped].map(async ({ runId }) => (await describe(runId)).status.name));
  await expect.poll(statuses).toEqual(['COMPLETED', 'CANCELLED']);
  expect(releaseIn((await describe(kept.runId)).memo)).toBe(FORMAT + 1);
  expect([other.seen('kept'), other.seen('stopped')]).toEqual([['began'], ['began', 'cancelled']]);
  expect(ran('got')).toMatchObject([{ value: 'released' }]);
});
