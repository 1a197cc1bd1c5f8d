import { afterEach, describe, expect, test, vi } from 'vitest';
import * as inherit from '../../../src/core/keeper/corrections/inherit.js';
import * as writes from '../../../src/core/run/writes.js';
import { firstFailure } from '../first-failure.js';
import { playCorrections } from './world.js';

test('after corrections and faults, every green run is right or is shown as stale', async () => {
  expect(await firstFailure(playCorrections, 70)).toBeUndefined();
});

test('a reader of one task waits for a wide repair that runs that task too', async () => {
  expect((await playCorrections(117)).failure).toBeUndefined();
});

describe('it catches a planted fault', () => {
  afterEach(() => vi.restoreAllMocks());

  test('readers that are not made stale', async () => {
    vi.spyOn(inherit, 'markReaders').mockImplementation(() => {});
    expect(await firstFailure(playCorrections, 70, /is green and fresh, and its \w+ is wrong/)).toBeDefined();
  });

  test('an unchanged() that is not heeded', async () => {
    vi.spyOn(writes, 'noteAttempt').mockImplementation((run, node) => writes.noteWrite(run, node));
    expect(await firstFailure(playCorrections, 70, /though nothing that it read had changed/)).toBeDefined();
  });
});
