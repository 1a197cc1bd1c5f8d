import { expect, test } from 'vitest';
import { attentionItems, countTroubles } from '../../../src/core/keeper/index.js';
import { daily, days, hold, World } from './world.js';

const itemsOf = ({ ledger, paused, now }) => attentionItems([{ ledger, paused }], now);
const iso = (day) => `${day}T00:00:00.000Z`;

test('a run is late from its deadline until it succeeds', () => {
  const world = new World('2024-01-01T12:00', { ...daily, deadline: '2h' }, hold);
  world.until('2024-01-02T01:59');
  expect(itemsOf(world)).toEqual([]);
  world.until('2024-01-02T02:01');
  expect(itemsOf(world)).toMatchObject([
    { kind: 'late', logicalDate: iso('2024-01-01'), message: expect.stringContaining('still running') },
  ]);
  expect(countTroubles(world.ledger, world.now)).toEqual({ failedRuns: 0, staleRuns: 0, lateRuns: 1 });
  world.report('2024-01-01', { outcome: 'success' });
  expect(itemsOf(world)).toEqual([]);
});

test('a late run that fails is listed once, as failed', () => {
  const world = new World('2024-01-01T12:00', { ...daily, deadline: '2h' }, hold);
  world.until('2024-01-02T03:00');
  world.report('2024-01-01', { outcome: 'failed' });
  expect(itemsOf(world).map(({ kind }) => kind)).toEqual(['failed']);
});

test('a paused DAG that is late offers to resume', () => {
  const world = new World('2024-01-01T12:00', { ...daily, deadline: '2h' });
  world.setPaused(true);
  world.until('2024-01-02T03:00');
  expect(itemsOf(world)).toMatchObject([{ kind: 'late', action: { command: 'tempodag resume d' } }]);
  world.setPaused(false);
  expect(itemsOf(world)).toEqual([]);
});

test('the intervals that an outage passed over are one item, until they are backfilled', () => {
  const world = new World('2024-01-02T01:00', daily);
  world.jump('2024-01-05T01:00');
  const action = { command: 'tempodag backfill d --from 2024-01-02 --to 2024-01-03' };
  expect(itemsOf(world)).toMatchObject([{ kind: 'missed', logicalDate: iso('2024-01-02'), count: 2, action }]);
  world.backfill(days('2024-01-02'));
  expect(itemsOf(world)).toMatchObject([{ kind: 'missed', logicalDate: iso('2024-01-03'), count: 1 }]);
  world.backfill(days('2024-01-03'));
  expect(itemsOf(world)).toEqual([]);
});

test('those that a pause passed over were a choice', () => {
  const world = new World('2024-01-02T01:00', daily);
  world.setPaused(true);
  world.until('2024-01-05T01:00');
  world.setPaused(false);
  expect([world.gaps.length, itemsOf(world)]).toEqual([2, []]);
});
