import { describe, expect, test } from 'vitest';
import { memoOf, unpackLedger } from '../../../src/core/keeper/memo.js';
import { at, daily, DAY, days, hold, WHOLE, World } from './world.js';
import { post } from '../../../src/protocol/outbox.js';

test.each([
  { what: 'release', day: '2024-01-09', retired: undefined },
  { what: 'failed wait', day: '2024-01-02', retired: true },
])('a $what that was on its way when the keeper ended is sent again', ({ day, retired }) => {
  const world = new World('2024-01-10', daily, { delivers: false });
  const { format, project, deployedAt, dag } = world.ledger;
  const plan = { ...dag, format, tasks: [], policies: [] };
  world.tell({ type: 'deploy', deployment: { format, project, deployedAt, plan, retired } });
  const awaits = { kind: 'cover', interval: { start: at(day), end: at(day) + DAY } };
  world.watch({ runId: 'other/run', token: '0.1', awaits });
  const memo = JSON.stringify(memoOf(world.ledger));
  world.settle();
  expect(world.releases).toHaveLength(1);

  Object.assign(world, { ledger: unpackLedger(JSON.parse(memo)), delivers: true }).settle();
  expect(world.releases).toHaveLength(2);
  expect([world.ledger.watches, world.ledger.outbox.letters]).toEqual([[], []]);
});

test('the releases of many runs go in one command, and again if the keeper ended meanwhile', () => {
  const world = new World('2024-01-10', daily, { ...hold, delivers: false });
  const awaits = { kind: 'cover', interval: { start: at('2024-01-09'), end: at('2024-01-10') } };
  for (let n = 0; n < 250; n++) world.watch({ runId: `other/${n}`, token: '0.1', awaits });
  world.report('2024-01-09', { outcome: 'success' });
  expect([world.commands('release_many').length, world.releases.length]).toEqual([1, 250]);

  Object.assign(world, { ledger: unpackLedger(memoOf(world.ledger)), delivers: true }).settle();
  expect([world.commands('release_many').length, world.releases.length]).toEqual([2, 500]);
  expect(world.ledger.outbox.letters).toEqual([]);
});

test('an alert does not wait behind the releases of many runs', () => {
  const world = new World('2024-01-10', daily, { ...hold, delivers: false });
  for (let n = 0; n < 250; n++) post(world.ledger.outbox, `other/${n}`, { type: 'release', token: '0.1' });
  world.settle();
  post(world.ledger.outbox, 'etl/alert-1', { type: 'alert', request: {} });
  world.settle();
  expect([world.releases.length, world.commands('alert').length]).toEqual([250, 1]);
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

describe('a run that has been woken lends no place on a report from before that', () => {
  const [day, runId] = ['2024-01-09', 'd/2024-01-09T00:00:00.000Z'];
  const awaitPast = (world, task) =>
    world.watch({ runId, token: task, awaits: { kind: 'past', logicalDate: at(day), task } });

  test.each([
    { woken: 'by a release', stalledOn: ['free', 't'], wake: (world) => awaitPast(world, 'free') },
    {
      woken: 'by a rerun',
      stalledOn: ['t'],
      wake: (world) => world.tell({ type: 'rerun', dates: [days(day)], selection: WHOLE }),
    },
  ])('$woken', ({ stalledOn, wake }) => {
    const world = new World('2024-01-09', { ...daily, dependsOnPast: true, maxActiveRuns: 1 }, hold);
    world.report('2024-01-08', { outcome: 'failed', tasks: { t: 'failed', free: 'success' } });
    world.until('2024-01-10T00:01');
    awaitPast(world, 't');
    wake(world);
    world.report(day, { stalled: true, stalledOn });
    world.trigger('2024-01-02');
    expect(world.active).toEqual([day]);
    world.report(day, { stalled: true, stalledOn: ['t'], applied: world.ledger.seq });
    expect(world.active).toEqual([day, '2024-01-02']);
  });
});
