import { describe, expect, test } from 'vitest';
import { daily, days, hold, WHOLE, World } from './world.js';

describe('deadline', () => {
  const options = { ...daily, delay: '1h', deadline: '2h' };
  const alerted = (world) => world.alerts.map(({ logicalDate }) => logicalDate.slice(0, 10));

  test('alerts once, that long after the run became eligible, unless it has succeeded', () => {
    const world = new World('2024-01-01T12:00', options, hold);
    world.until('2024-01-02T02:59');
    expect(alerted(world)).toEqual([]);
    world.auto = () => 'success';
    world.until('2024-01-04');
    expect(alerted(world)).toEqual(['2024-01-01']);
  });

  test('does not alert for a run that succeeded in time and is being run again', () => {
    const world = new World('2024-01-01T12:00', options);
    world.until('2024-01-02T02:55');
    world.auto = () => undefined;
    world.tell({ type: 'rerun', dates: [days('2024-01-01')], selection: WHOLE });
    world.until('2024-01-02T03:05');
    expect([world.active, alerted(world)]).toEqual([['2024-01-01'], []]);
  });

  test('alerts for a run that never started', () => {
    const world = new World('2024-01-01T12:00', options);
    world.setPaused(true);
    world.until('2024-01-02T03:00');
    expect(world.alerts[0].text).toContain('has not started');
  });

  test('does not alert for the history that a first deploy catches up', () => {
    const world = new World('2024-03-01T12:00', { ...options, catchup: true }, hold);
    world.until('2024-03-01T14:00');
    expect(alerted(world)).toEqual(['2024-02-29']);
  });
});
