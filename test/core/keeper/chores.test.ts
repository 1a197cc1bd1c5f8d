import { expect, test } from 'vitest';
import { choreTime, decide, memoOf, unpackLedger, worthCopying } from '../../../src/core/keeper/index.js';
import { at, daily, hold, HOUR, World } from './world.js';

test("a chore waits 5 to 10 seconds, until a time that is the keeper's own", () => {
  const times = (bornAt) => [0, 400, 4000].map((now) => choreTime({ bornAt }, now));
  expect([times(-500), times(-3000)]).toEqual([
    [9500, 9500, 9500],
    [7000, 7000, 12_000],
  ]);
});

test('an open run is looked at about once a minute, and never less often', () => {
  const world = new World('2024-01-02T01:00', daily, hold);
  const looks = [world.now];
  world.afterTurn = () => world.ledger.busy.inspecting && looks.push(world.now);
  world.until(world.now + HOUR);
  const waits = looks.slice(1).map((time, index) => time - looks[index]);
  expect([waits.slice(0, 5), Math.max(...waits), waits.length]).toEqual([
    [10_000, 10_000, 20_000, 40_000, 60_000],
    60_000,
    62,
  ]);
});

test('until a run has been seen, a revived keeper asks again for the same pass', () => {
  const world = new World('2024-01-02T01:00', daily, hold);
  const repeated = () =>
    decide(unpackLedger(structuredClone(memoOf(world.ledger))), world.now).commands.flatMap(
      ({ passes = [] }) => passes,
    );
  expect(repeated()).toEqual(world.passes);
  world.until(world.now + 10_000);
  expect(repeated()).toEqual([]);
});

test('a live tick changes nothing that is copied to the store', () => {
  const world = new World('2024-01-02T01:00', daily);
  world.until('2024-01-03T00:00:01');
  const before = structuredClone(worthCopying(world.ledger));
  expect(world.fire(at('2024-01-03'))).toBe('live');
  world.until('2024-01-03T01:00');
  expect(worthCopying(world.ledger)).toEqual(before);
});
