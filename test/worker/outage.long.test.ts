import { test } from 'vitest';
import { comeThroughOutage } from './outage.js';

test('tasks that are minutes into their work come through 100 seconds with no server', async ({ expect }) => {
  await comeThroughOutage(expect, { workMs: 120_000, outageMs: 100_000 });
}, 600_000);
