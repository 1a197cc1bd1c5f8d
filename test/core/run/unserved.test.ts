import { expect, test } from 'vitest';
import { pool } from '../../../src/index.js';
import { drive, step } from './driver.js';

const shared = pool('shared', 1);
const claims = (driver) => driver.sent('claim').at(-1).claims;
const grantFirst = (driver) =>
  driver.apply({ type: 'granted', pool: 'shared', slots: 1, tokens: [claims(driver)[0].token] });

test('a queue with no worker holds and claims no slot until one answers, and no attempt is counted', async () => {
  const onGpu = { pool: shared, queue: 'gpu' };
  const driver = await drive([step('a', onGpu), step('b', onGpu), step('c', { pool: shared, priority: -1 })]);
  const { takeWithin } = grantFirst(driver).work('a');
  driver.stop('a', 'untaken');
  expect(claims(driver).map(({ task }) => task)).toEqual(['c']);
  expect(driver.report().tasks.a).toMatchObject({ state: 'queued', attempts: 0 });
  expect(driver.ask('why', 'b').unserved).toMatchObject([{ queue: 'gpu' }]);
  grantFirst(driver).end('c');

  const [{ route }, ...others] = driver.sent('probe');
  expect([claims(driver), others]).toEqual([[], []]);
  grantFirst(driver.apply({ type: 'served', route }));
  const [work] = driver.flight.values();
  expect(work.takeWithin).toBe(2 * takeWithin);
  grantFirst(driver.end(work.label)).finish();
  expect(driver.report()).toMatchObject({ state: 'success', tasks: { a: { attempts: 1 }, b: { attempts: 1 } } });
});

test('work with no slot waits for a worker as long as it takes', async () => {
  expect((await drive([step('a', { queue: 'gpu' })])).work('a').takeWithin).toBeUndefined();
});
