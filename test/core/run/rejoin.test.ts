import { expect, test } from 'vitest';
import { afterRejoin, waitForKept } from '../../../src/core/run/index.js';
import { HEARTBEAT_TIMEOUT_MS } from '../../../src/protocol/work.js';
import { ok } from './driver.js';

test.each([
  ['a worker that dies', 0, HEARTBEAT_TIMEOUT_MS + 500],
  ['one that never heartbeats', undefined, 3_600_000],
])('%s is given up in time for another to start within 15 seconds', (_, heardAt, now) => {
  expect(HEARTBEAT_TIMEOUT_MS + waitForKept(heardAt, now)).toBeLessThanOrEqual(13_500);
});

test('a run that was itself held up gives the worker longer', () => {
  expect(waitForKept(0, 100_000)).toBeGreaterThanOrEqual(10_000);
});

const lost = { stopped: 'lost', result: { outcomes: [ok(1), ok(2)] } };
const whole = { result: { outcomes: [ok(1), ok(2), ok(3)] } };
test.each([
  ['a rejoin that ends', whole, whole],
  ['one that is never heard from', { stopped: 'unheard' }, lost],
  ['one that a client takes back', { result: { outcomes: [] } }, { result: lost.result }],
])('what a batch had reported still counts after %s', (_, later, expected) => {
  expect(afterRejoin(lost, later)).toEqual(expected);
});
