import { expect, test } from 'vitest';
import { grant, holdersOf, memoOf, newPool, nextGrant, takeMessage } from '../../../src/core/pool/index.js';
import { each, pool } from '../../../src/index.js';
import { formatRate, parseRate } from '../../../src/timetable/rate.js';
import { drive, plan, step } from '../run/driver.js';

test.each([
  ['6/s', '6/s'],
  [' 6 / S ', '6/s'],
  ['100 per minute', '100/m'],
  ['5000/hour', '5000/h'],
  ['1/10s', '1/10s'],
  ['0.5/s', '1/2s'],
  ['3/90s', '3/1m30s'],
])('%j is the rate %s', (typed, shown) => expect(formatRate(parseRate(typed))).toBe(shown));

test.each([
  [{ rate: '6' }, 'is not a rate'],
  [{ rate: 6 }, 'Give its span too'],
  [{ rate: '0/s' }, 'above zero'],
  [{ rate: '1.5/s' }, 'whole number'],
  [{ rate: '6/M' }, 'ambiguous'],
  [{ rates: '6/s' }, 'Its only option is `rate`'],
  ['6/s', 'Its only option is `rate`'],
])('a pool with %j is refused', async (options, message) => {
  await expect(plan([step('a', { pool: pool('api', 1, options) })])).rejects.toThrow(message);
});

test('a pool has one rate', async () => {
  const tasks = [step('a', { pool: pool('api', 1, { rate: '6/s' }) }), step('b', { pool: pool('api', 1) })];
  await expect(plan(tasks)).rejects.toThrow('has no rate here, and the rate 6/s elsewhere');
});

function rated(slots, rate) {
  const state = newPool('shop', 'api', { slots, rate: parseRate(rate) });
  let serial = 0;
  const tell = (name, payload, now) => takeMessage(state, { name, payload }, now);
  return {
    state,
    tell,
    claim(tokens, now, attempts = undefined) {
      const claims = tokens.map((token) => ({ token, task: 't', priority: 0, since: token, attempts }));
      tell('claims', { dagId: 'd', runId: 'r', chain: 'c', serial: ++serial, claims, more: 0 }, now);
    },
    start: (token, now) => tell('started', { runId: 'r', token, since: token }, now),
    granted: (now) => grant(state, now).flatMap(({ tokens }) => tokens),
  };
}

test('an attempt counts from when its code begins, however long it waited for a worker', () => {
  const { state, claim, start, granted } = rated(10, '2/s');
  claim([1, 2, 3, 4], 0);
  expect(granted(0)).toEqual([1, 2]);
  expect([granted(5000), nextGrant(state)]).toEqual([[], Infinity]);
  start(1, 5000);
  start(2, 5500);
  start(2, 5900);
  expect([granted(5999), nextGrant(state)]).toEqual([[], 6000]);
  expect([granted(6000), granted(6499), granted(6500)]).toEqual([[3], [], [4]]);
  expect(holdersOf(state)).toHaveLength(4);
});

test('one that ends with no word of its start counts from its end, and a claim that was never served not at all', () => {
  const { state, claim, granted } = rated(10, '1/m');
  claim([1, 2, 3], 0);
  expect(granted(0)).toEqual([1]);
  claim([3], 500);
  expect(memoOf(state).pool.starts).toEqual([{ at: 500, count: 1 }]);
  expect(nextGrant(state)).toBe(60_500);
});

test('each item of a batch counts, and a batch over a lowered rate goes alone', () => {
  const { claim, tell, granted } = rated(10, '6/s');
  claim([1, 2, 3, 4], 0, 3);
  expect(granted(0)).toEqual([1, 2]);
  claim([3, 4], 100, 3);
  tell('resize', { slots: 10, rate: parseRate('2/s') }, 100);
  expect([granted(1099), granted(1100)]).toEqual([[], [3]]);
  tell('resize', { slots: 10 }, 1100);
  expect(granted(1100)).toEqual([4]);
});

test('what a pool keeps of its starts is bounded', () => {
  const { state, claim, granted } = rated(1, '100000/h');
  for (let token = 0; token < 500; token++) {
    claim([token], token * 10_000);
    expect(granted(token * 10_000)).toEqual([token]);
  }
  expect(state.starts.length).toBeLessThanOrEqual(32);
});

test('a run makes no batch larger than the rate, and says that the pool has one', async () => {
  const options = { inputs: { n: each([1, 2, 3, 4, 5]) }, batch: 4, pool: pool('api', 9, { rate: '2/s' }) };
  const driver = await drive([step('fetch', options)]);
  expect(driver.sent('claim').at(-1).claims).toMatchObject([{ attempts: 2 }, { attempts: 2 }, { attempts: undefined }]);
  expect(JSON.stringify(driver.ask('why'))).toContain('which starts at most 2/s');
});
