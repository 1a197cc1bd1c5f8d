import { expect, test } from 'vitest';
import { runChaos } from '../../bench/chaos/chaos.js';
import { outlastsHeartbeat } from '../../bench/chaos/faults.js';

test('nothing is lost, repeated or leaked under one fault of each kind', async ({ signal }) => {
  // This seed has one long fault, a frozen machine, which keeps the test short.
  const { faults, evidence, violations } = await runChaos({ seed: 8, runs: 24, faults: 8, signal });
  expect(violations).toEqual([]);
  expect(new Set(faults.map(({ action, target }) => `${action} ${target}`)).size).toBe(8);
  expect(faults.filter(outlastsHeartbeat)).toMatchObject([{ target: 'machine' }]);
  expect(evidence.ledger.length).toBeGreaterThan(24);
}, 600_000);
