import { expect, test } from 'vitest';
import { apply, createLedger, decide } from '../../../src/core/keeper/index.js';
import { deploymentOf } from './world.js';

const NOW = Date.parse('2024-03-10T12:30Z');
const DAILY = { schedule: '@daily', start: '2024-03-01', catchup: true };
const [first, second, third] = [1, 2, 3].map((maxActiveRuns) =>
  deploymentOf({ ...DAILY, maxActiveRuns }, NOW + maxActiveRuns),
);
const checked = (deployment?: typeof first) =>
  ({ type: 'schedule_checked', status: { paused: false, dropped: 0, missed: 0, deployment } }) as const;

test('of two deploys the later stands, in whichever order they are heard', () => {
  const ledger = createLedger(first);
  for (const deployment of [third, second]) apply(ledger, { type: 'deploy', deployment }, NOW + 10);
  expect(ledger.dag.maxActiveRuns).toBe(3);
});

test('a check that began before a deploy does not undo it', () => {
  const ledger = createLedger(first);
  expect(decide(ledger, NOW + 10).commands).toContainEqual({ type: 'check_schedule' });
  apply(ledger, { type: 'deploy', deployment: third }, NOW + 20);
  apply(ledger, checked(second), NOW + 30);
  expect(ledger.dag.maxActiveRuns).toBe(3);
});

test('a keeper that holds what its Schedule never got goes back', () => {
  const ledger = createLedger(third);
  decide(ledger, NOW + 10);
  apply(ledger, checked(first), NOW + 20);
  expect(ledger).toMatchObject({ deployedAt: first.deployedAt, dag: { maxActiveRuns: 1 } });
});

test('it stops looking for a deploy that never comes', () => {
  const ledger = createLedger(deploymentOf({}, NOW));
  apply(ledger, { type: 'nudge', expect: NOW + 1 }, NOW);
  let checks = 0;
  for (let now = NOW; now < Infinity; now = decide(ledger, now).wakeAt) {
    if (decide(ledger, now).commands.length === 0) continue;
    apply(ledger, checked(), now);
    expect(++checks).toBeLessThan(50);
  }
  expect([checks > 5, ledger.expected]).toEqual([true, undefined]);
});

test("a new keeper starts nothing until it has a Schedule, and keeps nothing of a loser's Plan", () => {
  const loser = deploymentOf({ schedule: '@hourly', start: '2024-01-01', end: '2024-03-05' }, NOW + 5);
  const ledger = { ...createLedger(loser), provisional: true as const };
  expect(decide(ledger, NOW + 10).commands).toEqual([]);
  apply(ledger, { type: 'deploy', deployment: first }, NOW + 20);
  expect({ ...ledger, schedule: {} }).toEqual({ ...createLedger(first), schedule: {} });
});
