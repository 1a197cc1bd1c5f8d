import { expect, test } from 'vitest';
import { SharedReads } from '../../src/web/shared-reads.js';

test('reads at the same time share one call, but not across an action or once it has ended', async () => {
  const reads = new SharedReads();
  let calls = 0;
  const read = () => reads.share('dags', async () => ++calls);

  const before = [read(), read()];
  reads.forget();
  expect(await Promise.all([...before, read(), read()])).toEqual([1, 1, 2, 2]);
  expect(await read()).toBe(3);
});
