import { expect, test } from 'vitest';
import { memoOf, unpack } from '../../src/ledger/memo.js';
import { at, daily, DAY, days, hold, WHOLE, World } from './world.js';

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

test.each([
  { command: 'cancel', request: { type: 'cancel', date: at('2024-01-09') } },
  { command: 'send_orders', request: { type: 'rerun', dates: [days('2024-01-09')], selection: WHOLE } },
])('no pass starts while a $command for the one before is on its way, and could reach it', ({ command, request }) => {
  const world = new World('2024-01-10', daily, { ...hold, delivers: false });
  world.tell(request);
  expect(world.commands(command)).toHaveLength(1);
  world.report('2024-01-09', { outcome: 'success' });
  world.trigger('2024-01-09');
  expect(world.passes).toHaveLength(1);
  world.tell({ type: 'told', date: at('2024-01-09') });
  expect(world.passes).toHaveLength(2);
});
