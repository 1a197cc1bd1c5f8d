import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { memoOf } from '../../../src/core/pool/memo.js';
import { grant, holdersOf, newPool, takeClaims, takeMessage } from '../../../src/core/pool/pool.js';
import { ClaimOutbox } from '../../../src/core/run/claim-outbox.js';
import { pool as definePool } from '../../../src/index.js';
import { Driver, plan, step, T0 } from '../run/driver.js';

/** A real pool and real runs, whose messages wait until the test delivers them. */
function meeting(size) {
  const world = { pool: newPool('shop', 'db', size), now: T0, toPool: [], toRuns: [], sent: 0 };
  const runs = new Map();
  const db = definePool('db', size.slots);

  function collect() {
    for (const { driver, outbox } of runs.values()) {
      for (const command of driver.commands.splice(0)) if (command.type === 'claim') outbox.put(command, world.now);
      outbox.remind(world.now);
      const next = outbox.take('db', world.now);
      if (!next) continue;
      world.toPool.push(next.message);
      world.sent++;
    }
  }
  const decide = () => world.toRuns.push(...grant(world.pool, world.now));
  function reachPool(position = 0) {
    const [message] = world.toPool.splice(position, 1);
    world.toRuns.push(...takeClaims(world.pool, message, world.now));
    runs.get(message.chain).outbox.delivered('db', world.now);
    decide();
    collect();
  }
  function reachRun(position = 0) {
    const [{ chain, runId, ...notice }] = world.toRuns.splice(position, 1);
    runs.get(chain).driver.apply({ type: 'granted', ...notice });
    collect();
  }
  function deliver() {
    collect();
    while (world.toPool.length + world.toRuns.length > 0) (world.toPool.length > 0 ? reachPool : reachRun)();
  }
  /** A run of tasks with these priorities, which are ready from a later time than those of the run before. */
  async function join(id, priorities, more = []) {
    const tasks = priorities.map((priority, n) => step(`${id}${n}`, { pool: db, priority }));
    const driver = new Driver(await plan([...tasks, ...more]), {}, undefined, ++world.now);
    runs.set(id, { driver, outbox: new ClaimOutbox({ dagId: id, runId: id, chain: id }) });
    collect();
  }
  const running = () => [...runs.values()].flatMap(({ driver }) => driver.running).sort();
  function end(...names) {
    for (const name of names) runs.get(name[0]).driver.end(name);
    collect();
  }
  return Object.assign(world, { db, decide, reachPool, reachRun, deliver, join, running, end });
}

const plain = (count) => Array(count).fill(0);

async function holding(size, tasks = 40) {
  const world = meeting(size);
  await world.join('a', plain(tasks));
  world.deliver();
  return world;
}

describe('a run hands a slot on to its next task', () => {
  test('with no message, and tells the pool within a second who has it', async () => {
    const world = await holding({ slots: 2 });
    const before = world.sent;
    for (let n = 0; n < 20; n++) world.end(`a${n}`);
    expect([world.running(), world.sent - before]).toEqual([['a20', 'a21'], 0]);
    world.now += 1000;
    world.deliver();
    const holders = holdersOf(world.pool).map(({ claim }) => [claim.task, claim.heldSince]);
    expect(holders).toEqual(['a20', 'a21'].map((task) => [task, world.now]));
    expect(world.sent - before).toBe(1);
  });

  test('ahead of a run that became ready later, which gets the slots that are left over', async () => {
    const world = await holding({ slots: 2 }, 3);
    await world.join('b', plain(1));
    world.deliver();
    world.end('a0');
    expect(world.running()).toEqual(['a1', 'a2']);
    world.end('a1');
    world.deliver();
    expect(world.running()).toEqual(['a2', 'b0']);
  });

  test.for(['running', 'revived'])('but not past a more urgent task that a %s pool knows of', async (state) => {
    const world = await holding({ slots: 1 });
    await world.join('b', [1]);
    world.reachPool();
    if (state === 'revived') {
      world.toRuns.length = 0;
      world.pool = JSON.parse(JSON.stringify(memoOf(world.pool))).pool;
      world.decide();
    }
    world.deliver();
    world.end('a0');
    expect(world.running()).toEqual([]);
    world.deliver();
    expect(world.running()).toEqual(['b0']);
  });

  test('and terms that arrive late do not replace newer ones', async () => {
    const world = meeting({ slots: 1 });
    await world.join('a', plain(2));
    await world.join('b', [1]);
    world.reachPool();
    world.reachPool();
    world.reachRun(1);
    world.deliver();
    world.end('a0');
    world.deliver();
    expect(world.running()).toEqual(['b0']);
  });

  test.for([
    ['has shrunk', { slots: 1 }],
    ['has been given a rate', { slots: 2, rate: { count: 1, per: 60_000 } }],
  ])('but not once the pool %s', async ([, payload]) => {
    const world = await holding({ slots: 2 });
    takeMessage(world.pool, { name: 'resize', payload }, world.now);
    world.decide();
    world.deliver();
    world.end('a0');
    world.deliver();
    expect(world.running()).toEqual(['a1']);
  });

  test('and still uses a grant that was on its way', async () => {
    const world = await holding({ slots: 1 });
    world.pool.slots = 2;
    world.decide();
    world.end('a0', 'a1');
    world.reachRun();
    expect(world.running()).toEqual(['a2', 'a3']);
  });

  test('but gives such a grant back if the task that it was meant for has gone', async () => {
    const world = meeting({ slots: 1 });
    await world.join('a', [9, 9, 0]);
    await world.join('b', [5]);
    world.deliver();
    world.pool.slots = 2;
    world.decide();
    world.end('a0');
    world.deliver();
    expect(world.running()).toEqual(['a1', 'b0']);
    world.end('b0');
    world.deliver();
    expect(world.running()).toEqual(['a1', 'a2']);
  });

  test('and asks at once for more, if the task that ended has several children', async () => {
    const world = meeting({ slots: 2 });
    await world.join(
      'a',
      plain(1),
      ['ax', 'ay'].map((id) => step(id, { pool: world.db, after: ['a0'] })),
    );
    world.deliver();
    world.end('a0');
    expect(world.running()).toEqual(['ax']);
    world.deliver();
    expect(world.running()).toEqual(['ax', 'ay']);
  });
});

test('in any order of events, a pool is never exceeded and every task runs', async () => {
  const runs = fc.array(fc.array(fc.nat(2), { minLength: 1, maxLength: 24, size: 'max' }), { maxLength: 3 });
  const dice = fc.infiniteStream(fc.noBias(fc.nat(9999)));
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 4 }), runs, dice, async (slots, shapes, rolls) => {
    const world = meeting({ slots });
    for (const [n, priorities] of shapes.entries()) await world.join('abc'[n], priorities);
    let ended = 0;
    for (;;) {
      const moves = [
        ...world.toPool.map((_, n) => () => world.reachPool(n)),
        ...world.toRuns.map((_, n) => () => world.reachRun(n)),
        ...world.running().map((name) => () => (ended++, world.end(name))),
      ];
      if (moves.length === 0) break;
      moves[rolls.next().value % moves.length]();
      expect(world.running().length).toBeLessThanOrEqual(slots);
    }
    expect([ended, world.pool.borrowers]).toEqual([shapes.flat().length, {}]);
  });
  await fc.assert(property, { numRuns: 200 });
});

test('the first to wait for a large pool has its holders told a few at a time', () => {
  const pool = newPool('shop', 'db', { slots: 450 });
  const claim = (id) => {
    const claims = [{ token: 1, task: 't', priority: 0, since: T0 }];
    takeClaims(pool, { dagId: 'd', runId: id, chain: id, serial: 1, claims, more: 0 }, T0);
  };
  for (let n = 0; n < 450; n++) claim(`holder${n}`);
  grant(pool, T0);
  claim('waiter');
  expect([1, 2, 3, 4].map(() => grant(pool, T0).length)).toEqual([200, 200, 50, 0]);
});
