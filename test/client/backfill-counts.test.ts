import { expect, test } from 'vitest';
import { countKeptFailed, countShared } from '../../src/client/read/backfill-counts.js';
import { daily, days, World } from '../core/keeper/world.js';

const holding = () =>
  Object.assign(new World('2024-02-01T01:00', { ...daily, maxActiveRuns: 2 }), { auto: () => undefined });

test('of two backfills that overlap, each says which of its dates a cancel would leave going', () => {
  const world = holding();
  const shared = () => world.ledger.backfills.map((backfill) => countShared(world.ledger, backfill));
  world.backfill(days('2024-01-01', '2024-01-06'));
  expect(shared()).toEqual([undefined]);
  world.backfill(days('2024-01-02', '2024-01-04'));
  expect(shared()).toEqual([
    { running: 1, queued: 2 },
    { running: 1, queued: 2 },
  ]);
});

test('a date that failed or was cancelled is counted apart from those that succeeded, unless it is run again', () => {
  const world = holding();
  const dates = days('2024-01-01', '2024-01-03');
  world.backfill(dates);
  for (const [index, outcome] of ['success', 'failed', 'cancelled'].entries()) {
    world.report(`2024-01-0${index + 1}`, { outcome });
  }
  expect(countKeptFailed(world.ledger, dates)).toBe(2);
  world.backfill(dates, { reprocess: 'failed' });
  expect(countKeptFailed(world.ledger, dates)).toBe(0);
});
