import { expect, test, vi } from 'vitest';
import { testSite } from './site.js';

const site = await testSite({
  'dags/talker.ts': `import { dag, task } from 'tempodag';
import { gate } from 'records';
const talk = task({ id: 'talk', run: ({ log }) => (log('first'), gate('never')) });
export default dag({ id: 'talker', schedule: '@daily', start: '2024-10-01', end: '2024-10-31', tasks: [talk] });`,
});

test('a followed log whose worker is gone is cut off with no stack, and the next request says why', async () => {
  const printed = vi.spyOn(console, 'error');
  const logs = `${(await site.serve()).url}/api/dags/talker/runs/2024-10-01/tasks/talk/logs`;
  await site.client.trigger('talker', { date: '2024-10-01' });
  await expect.poll(async () => (await fetch(logs)).text()).toContain('first');
  const followed = await fetch(`${logs}?follow=true`);
  await site.worker.kill();

  await expect(followed.text()).rejects.toThrow('terminated');
  expect(await (await fetch(logs)).json()).toMatchObject({ error: { code: 'no_worker' } });
  expect(printed).not.toHaveBeenCalled();
});
