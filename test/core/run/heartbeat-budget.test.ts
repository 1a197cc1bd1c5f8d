import { expect, test } from 'vitest';
import { HEARTBEAT_BYTES } from '../../../src/core/run/heartbeat-budget.js';
import { each } from '../../../src/index.js';
import { AttemptProgress } from '../../../src/worker/attempt-progress.js';
import { drive, ok, step } from './driver.js';

const map = (id, items, batch) => step(id, { inputs: { x: each(Array(items).fill(0)) }, batch });
const sharesIn = (driver): number[] => [...driver.flight.values()].map(({ request }) => request.heartbeatBytes);

test.each([
  ['one map of many batches', [map('map', 3600, 2)]],
  ['many maps of one batch', Array.from({ length: 200 }, (_, index) => map(`map${index}`, 2, 2))],
])('the heartbeats of %s stay within the budget of their run', async (_, tasks) => {
  const shares = sharesIn(await drive(tasks));
  expect(shares.length).toBeGreaterThanOrEqual(200);
  expect(shares.reduce((sum, share) => sum + share)).toBeLessThanOrEqual(HEARTBEAT_BYTES.run);
});

test('batches share it evenly, and one that has ended gives its share back', async () => {
  const wide = map('wide', 200, 2);
  const driver = await drive([step('next', { inputs: { x: each([0, 0]) }, after: [wide], batch: 2 })]);
  expect(new Set(sharesIn(driver).slice(0, 99))).toEqual(new Set([Math.floor(HEARTBEAT_BYTES.run / 100)]));
  driver.finish();
  expect(driver.requests.at(-1)).toMatchObject({ taskId: 'next', heartbeatBytes: HEARTBEAT_BYTES.job });
});

test('a worker keeps to the share, in bytes', async () => {
  const [request] = (await drive([map('map', 10, 10)])).requests;
  const progress = new AttemptProgress({ ...request, heartbeatBytes: 1000 }, undefined, () => {});
  const { listener } = progress.remainder();
  for (let index = 0; index < 10; index++) listener.onOutcome(index, ok('語'.repeat(100)));
  expect(progress.heartbeat().outcomes).toHaveLength(2);
  expect(progress.result().outcomes).toHaveLength(10);
});
