import { expect, test } from 'vitest';
import { keeperId } from '../../src/protocol/names.js';
import { openContext } from '../../src/temporal/connect.js';
import { day, stage } from '../client/stage.js';
import { cleanUpLater } from '../support/cleanup.js';
import { testServer } from '../support/server.js';

const { project, client, deploy, ran } = await stage(
  await testServer(),
  `const work = step('work', {}, ({ logicalDate }) => (logicalDate.day === 31 ? gate('last') : undefined));
  export default dag({ id: 'daily', ...january, maxActiveRuns: 2, tasks: [work] });`,
);
await Promise.all([project.worker(), deploy()]);
const context = await openContext(project.clientOptions);
cleanUpLater(() => context.close());

test('a keeper falls idle with a short history, and still knows its runs, an open one too', async () => {
  const describe = () => context.temporal.workflow.getHandle(keeperId('daily')).describe();
  await client.trigger('daily', { date: day(31) });
  const first = await describe();
  const grows = ({ runId, historyLength }) => runId === first.runId && historyLength <= 100;
  let runs = 0;
  async function run() {
    await client.trigger('daily', { date: day(++runs) });
    await client.wait('daily', day(runs));
  }
  while (grows(await describe())) await run();

  await expect.poll(async () => (await describe()).runId).not.toBe(first.runId);
  await run();
  project.open('last');
  await expect.poll(() => client.runs({ dagId: 'daily', state: 'success' })).toHaveLength(runs + 1);
  await expect.poll(() => client.dag('daily')).toMatchObject({ activeRuns: 0 });
  expect(ran('daily')).toHaveLength(runs + 1);
});
