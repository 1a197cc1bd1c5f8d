import { expect, test } from 'vitest';
import {
  acknowledge,
  asUnsent,
  emptyOutbox,
  forgetReceiver,
  post,
  postToSubscribers,
  receiptOf,
  subscribe,
  takeDeliveries,
} from '../../src/protocol/outbox.js';

const itemsOf = (deliveries) => deliveries.map(({ to, letters }) => `${to}: ${letters.map(({ item }) => item)}`);

test('a receiver gets its letters in order, one delivery at a time, until it has acknowledged them', () => {
  let outbox = emptyOutbox();
  postToSubscribers(outbox, 'before');
  subscribe(outbox, 'a');
  post(outbox, 'b', 1);
  postToSubscribers(outbox, 2);
  post(outbox, 'a', 3);
  post(outbox, 'a', 4);
  const first = takeDeliveries(outbox, 2);
  expect(itemsOf(first)).toEqual(['b: 1', 'a: 2,3']);
  expect(takeDeliveries(outbox, 2)).toEqual([]);

  acknowledge(outbox, receiptOf(first[1]));
  outbox = asUnsent(outbox);
  const second = takeDeliveries(outbox, 2);
  expect(itemsOf(second)).toEqual(['b: 1', 'a: 4']);
  for (const delivery of second) acknowledge(outbox, receiptOf(delivery));
  expect(outbox.letters).toEqual([]);
});

test('a letter for all is kept for the slowest subscriber, unless that one is gone', () => {
  const outbox = emptyOutbox();
  for (const to of ['quick', 'slow']) subscribe(outbox, to);
  postToSubscribers(outbox, 'news');
  acknowledge(outbox, receiptOf(takeDeliveries(outbox, 10)[0]));
  expect(outbox.letters).toHaveLength(1);
  forgetReceiver(outbox, 'slow');
  expect(outbox.letters).toEqual([]);
});

test('3,000 receivers are all served, and never so many at once that Temporal would hang', () => {
  const outbox = emptyOutbox();
  for (let run = 0; run < 3000; run++) post(outbox, `run ${run}`, run);
  const served = [];
  for (let deliveries; (deliveries = takeDeliveries(outbox, 10)).length > 0;) {
    expect(outbox.sending.length).toBeLessThan(2000);
    for (const delivery of deliveries) acknowledge(outbox, receiptOf(delivery));
    served.push(...itemsOf(deliveries));
  }
  expect([new Set(served).size, served.length, outbox.letters]).toEqual([3000, 3000, []]);
});
