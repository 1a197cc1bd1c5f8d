import { expect, test } from 'vitest';
import { testServer } from '../support/server.js';
import { day, stage } from './stage.js';

const source = (start, end = day(4)) => `
  const work = step('a', {}, ({ logicalDate }) => { if (logicalDate.day === 2) throw new Error('no'); });
  export default dag({ id: 'moved', schedule: '@daily', catchup: true, start: '${start}', end: '${end}', tasks: [work] });`;

test('deploy, gaps, backfill and rerun each say what a moved start or end does', async () => {
  const { project, client, deploy, edit, states } = await stage(await testServer(), source('2099-01-01', '2099-02-01'));
  const changesAfter = async (...bounds) => {
    edit(source(...bounds));
    return (await deploy())[0].changes;
  };
  await deploy();
  expect(await changesAfter(day(1))).toContain('4 dates before the old start will run');
  await project.worker();
  await expect.poll(() => states('moved')).toEqual(['success', 'failed', 'success', 'success']);
  expect(await changesAfter('2023-12-30')).toContain('2 dates before the old start will run only in a backfill');

  expect(await changesAfter(day(3))).toContain(
    'gaps and backfills will leave out 1 date before the new start with no success',
  );
  const leftOut =
    'Left out: 1 date before the start of "moved" (2024-01-03) that ran with no success. ' +
    'To run those again: tempodag rerun moved --from "2024-01-02" --to "2024-01-02" --failed';
  await expect.poll(async () => (await client.dag('moved')).outOfBounds).toBe(leftOut);
  const range = ['--from', day(1), '--to', day(4), '--dry-run'];
  const [gaps, backfill, rerun] = await Promise.all([
    project.cli('gaps', 'moved'),
    project.cli('backfill', 'moved', ...range),
    project.cli('rerun', 'moved', ...range),
  ]);
  expect(gaps.all).toContain(leftOut);
  expect(backfill.all).toContain(leftOut);
  expect(rerun.all).toContain('This takes in 2 dates before the start of "moved" (2024-01-03)');

  await expect(client.backfill('moved', { from: day(1), to: day(2) })).rejects.toThrow(leftOut);
  const preview = (to) => client.backfill('moved', { from: day(3), to, dryRun: true });
  expect((await preview(day(9))).outOfBounds).toBe('Left out: the dates after the end of "moved" (2024-01-04).');
  expect((await preview(day(4))).outOfBounds).toBeUndefined();
});
