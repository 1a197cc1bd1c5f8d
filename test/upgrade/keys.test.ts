import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, test } from 'vitest';
import { packagePath } from '../../src/base/package-path.js';
import { day, IMPORTS } from '../client/stage.js';
import { releasedBuild } from './builds.js';
import { runOf, upgradeStage } from './stage.js';

const BILLING = `${IMPORTS}
import { readFileSync } from 'node:fs';
const list = step('list', {}, () => JSON.parse(readFileSync(new URL('../names.json', import.meta.url), 'utf8')));
const bill = step('bill', { inputs: { name: t.each(list) } }, async ({ idempotencyKey, logicalDate, index, signal }) => {
  if (logicalDate.day === 2 && index === 1) await gate('go', signal);
  return idempotencyKey;
});
export default dag({ id: 'billing', ...january, tasks: [bill] });
`;

let first;
beforeAll(async () => void (first = await releasedBuild(1)), 600_000);

test('elements keep the idempotency keys that release 1 gave them, however their date runs again', async ({
  expect,
}) => {
  const { old, current, project } = await upgradeStage(expect, first, packagePath());
  const listIs = (...names) => writeFileSync(join(project.dir, 'names.json'), JSON.stringify(names));
  const { client } = current;
  async function keysOn(number) {
    const { tasks } = await client.wait('billing', day(number));
    return tasks.bill.output.map((key) => key.replace(`${runOf('billing', number)}/bill`, ''));
  }

  writeFileSync(join(project.dags, 'all.ts'), BILLING);
  listIs('acme', 'globex');
  const [worker] = await Promise.all([old.worker(), old.client.deploy(project.dags)]);
  for (const number of [1, 2]) await old.client.trigger('billing', { date: day(number) });
  await old.client.wait('billing', day(1));
  await expect.poll(async () => (await old.client.task('billing', day(2), 'bill[0]')).state).toBe('success');
  await worker.kill('SIGTERM');

  project.open('go');
  await current.worker();
  await client.deploy(project.dags);
  expect(await keysOn(2)).toEqual(['[0]', '[1]']);

  listIs('initech', 'acme', 'globex');
  await client.trigger('billing', { date: day(1) });
  await client.rerun('billing', day(2), { tasks: ['list'] });
  for (const number of [1, 2]) expect(await keysOn(number)).toEqual(['(initech)', '[0]', '[1]']);

  listIs('globex', 'initech');
  const { id } = await client.backfill('billing', { from: day(1), to: day(3), reprocess: 'all' });
  await client.waitForBackfill('billing', id);
  for (const number of [1, 2]) expect(await keysOn(number)).toEqual(['[1]', '(initech)']);
  expect(await keysOn(3)).toEqual(['(globex)', '(initech)']);

  listIs('acme');
  await client.rerun('billing', day(1), {});
  expect(await keysOn(1)).toEqual(['[0]']);
});
