import { expect, test } from 'vitest';
import { isSurelyUnpaused } from '../../src/temporal/scheduler.js';
import { testServer } from '../support/server.js';
import { temporalOf } from '../support/temporal.js';
import { stage } from '../client/stage.js';

const server = await testServer();
const { project, deploy } = await stage(
  server,
  `export default dag({ id: 'toggled', ...january, tasks: [step('a')] });`,
);
await deploy();
const temporal = await temporalOf(project);

test('a pause is seen with no query, from the moment that Temporal has taken it', async () => {
  const schedule = temporal.client.schedule.getHandle('toggled');
  const isUnpaused = (id = 'toggled') => isSurelyUnpaused(temporal.client, id);
  for (let round = 0; round < 10; round++) {
    await expect.poll(isUnpaused, { interval: 50 }).toBe(true);
    await schedule.pause();
    const atOnce = await isUnpaused();
    await schedule.describe();
    expect([atOnce, await isUnpaused()]).toEqual([false, false]);
    await schedule.unpause();
  }
  await schedule.delete();
  expect([await isUnpaused(), await isUnpaused('never_deployed')]).toEqual([false, false]);
});
