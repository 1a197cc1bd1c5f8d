import { describe, expect, test } from 'vitest';
import { asset, onAssets } from '../../../src/index.js';
import { at, hold, World } from './world.js';

const NOW = '2024-03-01';
const date = (day) => `2024-01-0${day}`;

describe('asset events', () => {
  const consumer = (when) => ({ schedule: onAssets([asset('a'), asset('b')], { when }), maxActiveRuns: 1 });
  const emit = (world, name, seq) => {
    const interval = { start: `${date(seq)}T00:00:00.000Z`, end: `${date(seq + 1)}T00:00:00.000Z` };
    const event = { id: `${name}${seq}`, asset: name, at: new Date(world.now).toISOString(), interval };
    world.tell({ type: 'events', asset: name, source: 's', events: [{ seq, event }] });
  };
  const consumed = (world) => world.passes.map(({ assetEvents }) => assetEvents.map(({ id }) => id));

  test('`all` waits for each asset, and the interval spans those of the events', () => {
    const world = new World(NOW, consumer('all'));
    emit(world, 'a', 1);
    emit(world, 'a', 2);
    expect(consumed(world)).toEqual([]);
    emit(world, 'b', 4);
    expect([consumed(world), world.ran]).toEqual([[['a1', 'a2', 'b4']], ['2024-01-01T00:00..2024-01-05T00:00']]);
  });

  test('events that come while it is busy or paused, or come twice, are each used once', () => {
    const world = new World(NOW, consumer('any'), hold);
    for (const seq of [1, 2, 3, 3, 1, 4]) emit(world, 'a', seq);
    world.setPaused(true);
    world.report(at(NOW), { outcome: 'success' });
    expect(consumed(world)).toEqual([['a1']]);
    world.setPaused(false);
    expect(consumed(world)).toEqual([['a1'], ['a2', 'a3', 'a4']]);
  });
});
