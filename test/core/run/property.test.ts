import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isOver, nextWake } from '../../../src/core/run/run.js';
import { approval, each, pool } from '../../../src/index.js';
import { TRIGGER_RULES } from '../../../src/protocol/plan.js';
import { decision, Driver, fails, mark, ok, plan, selection, skips, step } from './driver.js';

const broken = (state) => state === 'failed' || state === 'upstream_failed';
const ended = (state) => broken(state) || state === 'success' || state === 'skipped';
const succeeded = (state) => state === 'success';

/** When a task may start, written from the manual and not from the engine's table. */
const MAY_START = {
  all_success: (up) => up.every(succeeded),
  all_failed: (up) => up.every(broken),
  all_skipped: (up) => up.every((state) => state === 'skipped'),
  all_done: (up) => up.every(ended),
  all_done_min_one_success: (up) => up.every((state) => succeeded(state) || broken(state)) && up.some(succeeded),
  one_success: (up) => up.some(succeeded),
  one_failed: (up) => up.some(broken),
  one_done: (up) => up.some((state) => succeeded(state) || state === 'failed'),
  none_failed: (up) => up.every((state) => ended(state) && !broken(state)),
  none_failed_min_one_success: (up) => MAY_START.none_failed(up) && up.some(succeeded),
  none_skipped: (up) => up.every((state) => succeeded(state) || broken(state)),
  always: () => true,
};

const nodes = fc.array(
  fc.record({
    parents: fc.array(fc.nat(), { maxLength: 3 }),
    rule: fc.oneof(fc.constant('all_success'), fc.constantFrom(...TRIGGER_RULES)),
    retries: fc.nat(2),
    priority: fc.nat(2),
    pooled: fc.boolean(),
    maps: fc.boolean(),
    batch: fc.option(fc.integer({ min: 2, max: 3 }), { nil: undefined }),
  }),
  { minLength: 1, maxLength: 14, size: 'max' },
);
const limit = fc.option(fc.integer({ min: 1, max: 4 }), { nil: undefined });
const dice = fc.infiniteStream(fc.noBias(fc.nat(9999)));
const db = pool('db', 2);

function tasksOf(shapes, mapping) {
  const tasks = [];
  for (const { parents, maps, batch, pooled, ...options } of shapes) {
    const after = tasks.length === 0 ? [] : [...new Set(parents.map((n) => tasks[n % tasks.length]))];
    const map = mapping &&
      maps &&
      after[0] && { inputs: { x: each(after.shift(), batch ? { key: String } : {}) }, batch };
    const kind = mapping ? tasks.length % 5 : 0;
    if (kind === 2 && !map) tasks.push(approval({ id: `t${tasks.length}`, after, timeout: '1h', rule: options.rule }));
    else if (kind === 4) tasks.push(step(`t${tasks.length}`, { ...map, after, teardown: true }));
    else tasks.push(step(`t${tasks.length}`, { ...options, ...map, after, pool: pooled ? db : undefined }));
  }
  return tasks;
}

/** Makes one random thing happen, and gives false if nothing can. It plays the pool too. */
function stir(driver, roll, leases, outcomeOf) {
  const claims = driver.sent('claim').at(-1)?.claims ?? [];
  for (const token of leases) if (!claims.some((claim) => claim.token === token)) leases.delete(token);
  const waiter = leases.size < 2 && claims.find(({ token }) => !leases.has(token));
  const works = [...driver.flight.values()];
  const moves = works.map((work) => () => {
    if (roll(12) === 0) driver.settle(work, { stopped: ['draining', 'unknown_task'][roll(2)] });
    else driver.perform(work, { [work.request.taskId]: outcomeOf });
  });
  if (waiter)
    moves.push(
      () => leases.add(waiter.token) && driver.apply({ type: 'granted', pool: 'db', slots: 2, tokens: [waiter.token] }),
    );
  for (const { spec, record } of driver.run.nodes) {
    const approved = { type: 'decided', task: spec.id, decision: { ...decision, action: 'approved' } };
    if (spec.kind === 'approval' && record.state === 'waiting') moves.push(() => driver.apply(approved));
  }
  if (nextWake(driver.run) !== undefined) moves.push(() => driver.sleep());
  if (moves.length === 0) return false;
  if (works.length === 0 && roll(2) === 0) driver.renew();
  else moves[roll(moves.length)]();
  expect(driver.flight.size).toBeLessThanOrEqual(driver.run.pass.plan.maxParallel ?? Infinity);
  const inPool = [...driver.flight.values()].filter(({ id }) => driver.run.pass.jobs[id].claim);
  expect(inPool.filter(({ id }) => !leases.has(id))).toEqual([]);
  expect(new Set(driver.running).size).toBe(driver.running.length);
  return true;
}

test('every run ends, no task starts against its rule or twice, and the limits hold', async () => {
  const property = fc.asyncProperty(nodes, limit, dice, async (shapes, maxParallel, rolls) => {
    const roll = (sides) => rolls.next().value % sides;
    const driver = new Driver(await plan(tasksOf(shapes, false), { maxParallel }));
    const results = [];
    const outcomeOf = ({ attempt }, { taskId }) => {
      results.push(`${taskId} ${attempt}`);
      return [ok(), ok(), ok(), fails(), skips][roll(5)];
    };
    const leases = new Set();
    while (stir(driver, roll, leases, outcomeOf));

    expect(isOver(driver.run)).toBe(true);
    expect(new Set(results).size).toBe(results.length);
    for (const { taskId, parents } of driver.requests) {
      const states = Object.values(parents);
      expect(states.length === 0 || MAY_START[shapes[taskId.slice(1)].rule](states)).toBe(true);
    }
    const { tasks, state } = driver.report();
    for (const { spec, parents, policy } of driver.run.nodes) {
      const states = parents.map((parent) => tasks[parent.spec.id].state);
      const { attempts, state } = tasks[spec.id];
      expect(attempts > 0).toBe(states.length === 0 || MAY_START[spec.rule ?? 'all_success'](states));
      if (state === 'failed') expect(attempts).toBe(policy.retries + 1);
    }
    expect(state).toBe(Object.values(driver.states).includes('failed') ? 'failed' : 'success');
  });
  await fc.assert(property, { seed: 20241001, numRuns: 300 });
});

test('with maps, approvals, teardowns, reruns, marks, new Plans and cancels, every run still ends and can be explained', async () => {
  const property = fc.asyncProperty(nodes, nodes, limit, dice, async (shapes, others, maxParallel, rolls) => {
    const roll = (sides) => rolls.next().value % sides;
    const edited = shapes.map((shape, n) => (n % 3 === 2 && others[n]) || shape).slice(0, 10);
    const plans = await Promise.all([shapes, edited].map((one) => plan(tasksOf(one, true), { maxParallel })));
    const outcomeOf = () => [fails(), skips, ok([]), ok(['b', 'a'])][roll(16)] ?? ok(['a', 'b', 'c']);
    const someOrder = () => {
      const tasks = roll(6) === 0 ? [] : [`t${roll(shapes.length)}${['', '', '[1]', '[a]'][roll(4)]}`];
      if (roll(3) === 0) return { ...mark(tasks, ['success', 'failed'][roll(2)]), output: [{ json: ['a'] }][roll(2)] };
      const more = { failed: roll(4) === 0, descendants: roll(3) > 0, ancestors: roll(4) === 0 };
      return { type: 'rerun', rerun: 1, selection: selection(tasks, more) };
    };
    let driver = new Driver(plans[0]);
    for (let pass = 0; pass < 3; pass++) {
      const leases = new Set();
      for (let orders = 3; stir(driver, roll, leases, outcomeOf);) {
        if (roll(8) === 0 && orders-- > 0) driver.order(someOrder(), plans[roll(2)]);
        if (roll(150) === 0) driver.apply({ type: 'cancelled' });
        expect(JSON.stringify([driver.ask('why'), driver.ask('why', `t${roll(shapes.length)}`)])).not.toContain(
          'undefined',
        );
      }
      expect(isOver(driver.run)).toBe(true);
      expect([driver.run.busy, driver.run.active, leases.size]).toEqual([0, 0, 0]);
      const tasks = Object.values(driver.report().tasks);
      const instances = tasks.flatMap((task) => [task, ...(task.items ?? [])]);
      expect(instances.filter(({ state }) => !ended(state) && state !== 'cancelled')).toEqual([]);
      driver = driver.nextPass(someOrder(), plans[roll(2)]);
    }
  });
  await fc.assert(property, { seed: 20241002, numRuns: 250 });
});
