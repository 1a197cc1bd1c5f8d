import fc from 'fast-check';
import { expect, test } from 'vitest';
import { when } from '../../../src/index.js';
import { cases, mismatches, tasksOf } from './conformance-cases.js';
import { Driver, fails, ok, plan, skips, step } from './driver.js';

const draws = fc.sample(fc.nat(), { seed: 7, numRuns: 997 });
let drawn = 0;
const atRandom = (works) => works[draws[drawn++ % draws.length] % works.length];
const ORDERS = [(works) => works[0], (works) => works.at(-1), ...Array(6).fill(atRandom)];

test.each(cases)('$name ends as in Airflow, in whatever order its tasks end', async (one) => {
  const tasks = new Map();
  const does = {};
  for (const { id, after, whens, rule, does: script } of tasksOf(one)) {
    const parents = after.map((parent) => (whens.includes(parent) ? when(tasks.get(parent), id) : parent));
    tasks.set(id, step(id, { after: parents, rule }));
    does[id] = script.branch ? ok(script.branch) : { succeed: ok(), fail: fails(), skip: skips }[script];
  }
  const compiled = await plan([...tasks.values()]);
  for (const pick of ORDERS) {
    const driver = new Driver(compiled).finish(does, pick);
    expect(mismatches(one, driver.states)).toEqual([]);
    expect(driver.report().state).toBe(Object.values(driver.states).includes('failed') ? 'failed' : 'success');
  }
});
