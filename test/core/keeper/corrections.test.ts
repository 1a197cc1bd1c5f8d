import { expect, test } from 'vitest';
import { tidy } from '../../../src/core/keeper/corrections/spans.js';
import { daily, HOUR, World } from './world.js';

const passes = (world) => world.passes.map(({ run }) => `${new Date(run.logicalDate).getUTCDate()} ${run.reason}`);

test('a restate counts only the times after the deploy that added it', () => {
  const world = new World('2024-01-05T12:00', { ...daily, catchup: true });
  world.deploy({ restate: '2d' });
  world.until('2024-01-06T12:00');
  expect(passes(world).slice(4)).toEqual(['5 scheduled', '3 restate']);
});

test('intervals that an outage passed over call onWarning once', () => {
  const world = new World('2024-01-02T12:00', { ...daily, onWarning() {} });
  world.jump('2024-01-06T12:00');
  world.until('2024-01-08T12:00');
  expect(world.alerts).toMatchObject([
    { event: 'warning', text: expect.stringMatching(/passed over 3 intervals.*--from "2024-01-02" --to "2024-01-04"/) },
  ]);
});

test('past its bound, a list of changed time joins its closest spans, and loses none', () => {
  const starts = [0, 2, 4, 100, 1000].map((hour) => hour * HOUR);
  const spans = starts.map((start) => ({ start, end: start + HOUR, moments: { start, end: start + HOUR }, of: ['*'] }));
  expect(tidy(spans, 3).map(({ start, end }) => [start / HOUR, end / HOUR])).toEqual([
    [0, 5],
    [100, 101],
    [1000, 1001],
  ]);
});
