import { expect, test } from 'vitest';
import { memoOf, unpack } from '../../src/ledger/memo.js';
import { at, daily, DAY, World } from './world.js';

test.each([
  { command: 'release', day: '2024-01-09', retired: undefined },
  { command: 'fail_wait', day: '2024-01-02', retired: true },
])('a $command that was on its way when the keeper ended is sent again', ({ command, day, retired }) => {
  const world = new World('2024-01-10', daily, { delivers: false });
  const { format, project, deployedAt, dag } = world.ledger;
  const plan = { ...dag, format, tasks: [], policies: [] };
  world.tell({ type: 'deploy', deployment: { format, project, deployedAt, plan, retired } });
  const awaits = { kind: 'cover', interval: { start: at(day), end: at(day) + DAY } };
  world.tell({ type: 'watch', watch: { runId: 'other/run', token: '0.1', awaits } });
  const memo = JSON.stringify(memoOf(world.ledger));
  world.settle();
  expect(world.commands(command)).toHaveLength(1);

  Object.assign(world, { ledger: unpack(JSON.parse(memo)), delivers: true }).settle();
  expect(world.commands(command)).toHaveLength(2);
  expect(world.ledger.watches).toEqual([]);
});
