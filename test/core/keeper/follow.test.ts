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
  expect(decide(ledger, NOW + 10).commands).toContainEqual({ type: 'check_schedule', onlyPause: true });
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

test('a check asks for the deployment too, whenever that is in doubt', () => {
  const checksAfter = (event) => {
    const ledger = createLedger(first);
    apply(ledger, event, NOW + 5);
    return decide(ledger, NOW + 10).commands.flatMap((command) => command.onlyPause ?? []);
  };
  const reading = { recent: [], skipped: 0, open: false, changedAt: 0 };
  const read = ({ deployedAt }) => ({ type: 'requests_read', reading: { ...reading, deployedAt } });
  const events = [read(first), read(second), { type: 'nudge' }, { type: 'nudge', expect: second.deployedAt }];
  expect(events.map(checksAfter)).toEqual([[true], [false], [false], [false]]);
});
