// The graces on a real server's clock. `fit.test.ts` has them on a virtual one.
import { test } from 'vitest';
import { testServer } from '../support/server.js';
import { DATE, releaseStage, sourceOf, UNTIL } from './stage.js';

const MINUTE = 60_000;

test.concurrent.for([
  { id: 'renamed_task', builds: [], cause: 'removed or renamed', minutes: 3 },
  { id: 'renamed_input', builds: ['v1', 'v2'], cause: 'no worker of the build "v1"', minutes: 13 },
])(
  'a run that cannot go on fails and alerts: $cause',
  { timeout: 15 * MINUTE },
  async ({ id, builds, cause, minutes }, { expect }) => {
    const { project, client, deploy, edit, begin, ran } = await releaseStage(await testServer(), sourceOf([id], 'old'));
    const old = await project.worker([], { TEMPODAG_BUILD: builds[0] });
    await deploy({ build: builds[0] });
    await begin(id);
    await old.kill('SIGTERM');
    edit(sourceOf([id], 'new'));
    await project.worker([], { TEMPODAG_BUILD: builds[1] });
    await deploy({ build: builds[1] });
    await client.approve(id, DATE, 'check');

    await expect.poll(() => ran(id, 'alert'), { ...UNTIL, timeout: minutes * MINUTE }).toHaveLength(1);
    expect(ran(id, 'alert')[0].text).toContain(cause);
    expect(ran(id, 'alert')[0].text).toContain(`\`tempodag rerun ${id} ${DATE} --failed\``);
    expect((await project.cli('rerun', id, DATE, '--failed', '--wait')).code).toBe(0);
    expect(ran(id, 'extract')).toHaveLength(1);
  },
);
