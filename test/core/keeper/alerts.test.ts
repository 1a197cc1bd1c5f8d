import { expect, test } from 'vitest';
import { afterTry, newsOf } from '../../../src/core/run/redelivery.js';
import { describeUndelivered, failuresOfRun } from '../../../src/core/keeper/alerts.js';
import { at, daily, DAY, HOUR, World } from './world.js';

const DATE = at('2024-01-09');
const DOWN = { name: 'WebhookError', message: 'The webhook answered 503.' };
const request = (task = 'load') => ({
  callback: { name: 'onFailure', taskId: 'load' },
  alert: { logicalDate: new Date(DATE).toISOString(), task },
});

test('an alert is tried 60 times over more than 12 hours, and is shown meanwhile and once given up', () => {
  const world = new World('2024-01-10T06:00', daily);
  let state;
  do {
    world.now = state?.retryAt ?? world.now;
    state = afterTry(state, DOWN, world.now);
    world.tell(newsOf('a', request(), state));
    expect(failuresOfRun(world.ledger, DATE, world.now)).toMatchObject([{ retrying: state.attempts < 60 }]);
  } while (state.retryAt);
  expect([state.attempts, world.now - state.since > 12 * HOUR]).toEqual([60, true]);
  expect(describeUndelivered(world.ledger, world.now)).toEqual([
    'The alert onFailure of load at 2024-01-09 was never delivered, and was given up: The webhook answered 503.',
  ]);
  expect(describeUndelivered(world.ledger, world.now + 7 * DAY)).toEqual([]);
});

test.each([
  [30_000, 30_000],
  [10, 1000],
  [DAY, HOUR],
  ['soon', 1000],
])('a Retry-After of %s gives a pause of %s', (retryAfter, pause) => {
  expect(afterTry(undefined, { ...DOWN, details: { retryAfter } }, 0).retryAt).toBe(pause);
});

test('one that is delivered leaves no trace, and one whose workflow went silent counts as given up', () => {
  const world = new World('2024-01-10T06:00', daily);
  for (const id of ['a', 'b']) world.tell(newsOf(id, request(id), afterTry(undefined, DOWN, world.now)));
  world.tell(newsOf('a', request('a'), undefined));
  expect(failuresOfRun(world.ledger, DATE, world.now + 2 * DAY)).toMatchObject([{ task: 'b', retrying: false }]);
});

test('the ledger keeps the newest 20, cut short, and says that there are more', () => {
  const world = new World('2024-01-10T06:00', daily);
  const long = { ...DOWN, message: 'x'.repeat(4000) };
  for (let id = 0; id < 100; id++) {
    world.tell(newsOf(`${id}`, request('y'.repeat(1000)), afterTry(undefined, long, world.now + id)));
  }
  expect(world.ledger.alerts.map(({ id }) => Number(id))).toEqual(Array.from({ length: 20 }, (_, n) => 80 + n));
  expect(JSON.stringify(world.ledger.alerts).length).toBeLessThan(10_000);
  expect(world.ledger.warnings).toMatchObject([{ message: expect.stringContaining('More than 20 alerts') }]);
});
