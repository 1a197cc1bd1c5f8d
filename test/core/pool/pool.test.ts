import { expect, test } from 'vitest';
import { nextAudit, suspectsOf, takeAudit } from '../../../src/core/pool/audit.js';
import { memoOf } from '../../../src/core/pool/memo.js';
import { grant, holdersOf, newPool, takeClaims, undeliverable } from '../../../src/core/pool/pool.js';

const claim = (token, more = {}) => ({ token, task: `t${token}`, priority: 0, since: token, ...more });
const from = (run, serial, claims, more = {}) => ({
  dagId: 'demo',
  runId: run,
  chain: run,
  serial,
  claims,
  more: 0,
  ...more,
});
const granted = (pool) => grant(pool, 0).map(({ runId, tokens }) => [runId, ...tokens]);

function poolWith(slots, ...messages) {
  const pool = newPool('shop', 'db', { slots });
  for (const message of messages) takeClaims(pool, message, 0);
  return pool;
}

test('slots go by priority and then by age, in one notice for each run', () => {
  const pool = poolWith(
    3,
    from('a', 1, [claim(2), claim(4)]),
    from('b', 1, [claim(1), claim(3), claim(9, { priority: 1 })]),
  );
  expect(granted(pool)).toEqual([
    ['b', 9, 1],
    ['a', 2],
  ]);
  expect(granted(pool)).toEqual([]);
});

test('a message that crosses a grant keeps the lease, and a repeated or late one changes nothing', () => {
  const pool = poolWith(1, from('a', 1, [claim(1)]));
  granted(pool);
  takeClaims(pool, from('a', 2, [claim(1), claim(2)]), 0);
  expect(granted(pool)).toEqual([]);
  takeClaims(pool, from('a', 3, [claim(2)]), 0);
  takeClaims(pool, from('a', 2, [claim(1), claim(2)]), 0);
  expect(granted(pool)).toEqual([['a', 2]]);
});

test('a pool that shrinks takes no slot back, and grants none until it has room', () => {
  const pool = poolWith(1, from('a', 1, [claim(1, { held: true }), claim(2, { held: true }), claim(3)]));
  takeClaims(pool, from('a', 2, [claim(2, { held: true }), claim(3)]), 0);
  expect(granted(pool)).toEqual([]);
  pool.slots = 2;
  expect(granted(pool)).toEqual([['a', 3]]);
});

test('a pool restored from its memo keeps its holders, and repeats a grant when reminded', () => {
  const many = Array.from({ length: 100 }, (_, n) => claim(n + 1));
  const pool = poolWith(1, from('a', 1, many, { more: 900 }));
  granted(pool);
  const { pool: restored, waiting } = JSON.parse(JSON.stringify(memoOf(pool)));
  expect([waiting, restored.borrowers.a.claims.length, granted(restored)]).toEqual([999, 41, []]);
  expect(takeClaims(restored, from('a', 2, many, { reminder: true }), 0)).toMatchObject([{ tokens: [1] }]);
});

test('a closed run loses a new slot at once, and an old one when an audit finds it gone', () => {
  const pool = poolWith(
    2,
    from('dead', 1, [claim(1, { held: true }), claim(2), claim(3)]),
    from('b', 1, [claim(4), claim(5)]),
  );
  undeliverable(pool, grant(pool, 0)[0]);
  expect(granted(pool)).toEqual([['b', 4]]);
  const at = nextAudit(pool);
  takeAudit(pool, suspectsOf(pool, at), ['dead'], at);
  expect(granted(pool)).toEqual([['b', 5]]);
  expect(holdersOf(pool)).toHaveLength(2);
});

test('an idle pool keeps nothing and has nothing to do', () => {
  const pool = poolWith(1, from('a', 1, [claim(1)]), from('a', 2, []));
  expect([pool.borrowers, nextAudit(pool)]).toEqual([{}, Infinity]);
});

test('six hours of contention cost a few hundred audits, however many hold a slot', () => {
  const pool = poolWith(8, from('waiter', 1, [claim(1)]));
  for (let n = 0; n < 8; n++) takeClaims(pool, from(`holder${n}`, 1, [claim(1, { held: true })]), n * 700);
  const times = [];
  for (let at; (at = nextAudit(pool)) < 6 * 3_600_000; times.push(at)) takeAudit(pool, suspectsOf(pool, at), [], at);
  expect(times[0]).toBe(5000);
  expect(times.length).toBeLessThan(250);
});
