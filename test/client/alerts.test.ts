import { describe, test } from 'vitest';
import { testServer } from '../support/server.js';
import { startCollector } from '../worker/collector.js';
import { day, stage } from './stage.js';

const server = await testServer();
const [down, limited, late, gone] = await Promise.all([503, 429, 503, 404].map((status) => startCollector(status)));
limited.headers = { 'retry-after': '5' };
const { project, client, deploy } = await stage(
  server,
  `const first = step('a', {}, ({ rerun }) => { if (rerun === 0) throw new Error('bad row'); });
  const failing = (id, url) => dag({ id, ...january, onFailure: t.webhook(url), tasks: [first] });
  export default [
    failing('down', '${down.url}'),
    failing('gone', '${gone.url}'),
    dag({ id: 'limited', ...january, onFailure: () => {}, onSuccess: t.webhook('${limited.url}'), tasks: [step('a')] }),
    dag({ id: 'late', schedule: '@yearly', start: '2024-01-01', deadline: '1s', onDeadline: t.webhook('${late.url}'),
      tasks: [first] }),
  ];`,
);
await deploy();
await project.worker();
const failures = async (dagId) => (await client.status(dagId, day(1))).callbackFailures;
const delivered = ({ requests }) => requests.filter(({ status }) => status === 200).map(({ body }) => body);

describe.concurrent('an alert that was not delivered', () => {
  test('is shown and retried past 15 seconds, and holds up neither the run nor its rerun', async ({ expect }) => {
    await client.trigger('down', { date: day(1) });
    const shown = [{ callback: 'onFailure', retrying: true, error: expect.stringContaining('503') }];
    expect(await client.wait('down', day(1))).toMatchObject({ state: 'failed', callbackFailures: shown });
    await client.rerun('down', day(1));
    expect(await client.wait('down', day(1))).toMatchObject({ state: 'success', callbackFailures: shown });
    expect((await project.cli('status', 'down', day(1))).stdout).toMatch(/onFailure .*being retried.*503/);
    expect((await project.cli('dags')).stderr).toMatch(/down: .*onFailure .*2024-01-01.*being retried.*503/);

    await expect.poll(async () => (await failures('down'))[0].attempts).toBeGreaterThanOrEqual(5);
    down.status = 200;
    await expect.poll(() => failures('down')).toBeUndefined();
    expect(delivered(down)).toMatchObject([{ event: 'failure', rerun: 0, error: 'bad row' }]);
    expect((await client.dag('down')).warnings).toEqual([]);
  });

  test('waits as long as Retry-After asks', async ({ expect }) => {
    await client.trigger('limited', { date: day(1) });
    await expect.poll(() => limited.requests.length).toBeGreaterThanOrEqual(3);
    const [first, second, third] = limited.requests.map(({ at }) => at);
    expect(Math.min(second - first, third - second)).toBeGreaterThanOrEqual(4_900);
  });

  test('is retried for a deadline too', async ({ expect }) => {
    const shown = async () => (await client.dag('late')).callbackFailures;
    await expect.poll(shown).toMatchObject([{ callback: 'onDeadline', retrying: true }]);
    late.status = 200;
    await expect.poll(shown).toEqual([]);
    expect(delivered(late)).toMatchObject([{ event: 'deadline' }]);
  });

  test('stays shown once it is given up, as when its workflow is cancelled', async ({ expect }) => {
    await client.trigger('gone', { date: day(1) });
    await client.wait('gone', day(1));
    const query = "WorkflowId STARTS_WITH 'gone/alert-'";
    const calls = async () => JSON.parse(await server.temporal('workflow', 'list', '-q', query, '-o', 'json'));
    await expect.poll(calls).toHaveLength(1);
    await server.temporal('workflow', 'cancel', '-w', (await calls())[0].execution.workflowId);
    await expect.poll(() => failures('gone')).toMatchObject([{ retrying: false }]);
    expect((await client.dag('gone')).warnings).toEqual([expect.stringMatching(/given up.*404/)]);
  });
});
