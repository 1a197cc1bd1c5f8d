import { expect, test } from 'vitest';
import { each, pool } from '../../../src/index.js';
import { drive, fails, plan, step } from './driver.js';

const fetch = (options) => step('fetch', { inputs: { n: each([0, 1, 2, 3, 4]) }, maxParallel: 2, ...options });

test('caps the items of its task, and holds up no other task', async () => {
  const driver = await drive([fetch({ priority: 1 }), step('other')]);
  expect(driver.running).toEqual(['fetch[0]', 'fetch[1]', 'other']);
  expect(JSON.stringify(driver.ask('why', 'fetch[4]'))).toContain('already has its maxParallel of 2');
  expect(driver.end('other').running).toEqual(['fetch[0]', 'fetch[1]']);
  expect(driver.end('fetch[1]').running).toEqual(['fetch[0]', 'fetch[2]']);
  expect(driver.finish().report().state).toBe('success');
});

test('counts batches', async () => {
  const driver = await drive([fetch({ batch: 2 })]);
  expect(driver.running).toEqual(['fetch[0]', 'fetch[1]', 'fetch[2]', 'fetch[3]']);
});

test('does not count an item between its retries', async () => {
  const driver = await drive([fetch({ retries: 1 })]);
  expect(driver.end('fetch[0]', fails()).running).toEqual(['fetch[1]', 'fetch[2]']);
});

test('asks a pool for no more than it may use, also after its run continues as new', async () => {
  const driver = await drive([fetch({ pool: pool('db', 9) })]);
  expect(driver.renew().sent('claim').at(-1).claims).toHaveLength(2);
});

test('is refused on a task that is not mapped, and below one', async () => {
  await expect(plan([step('a', { maxParallel: 2 })])).rejects.toThrow('`maxParallel` is set on a task that is not');
  await expect(plan([fetch({ maxParallel: 0 })])).rejects.toThrow('a whole number of 1 or more');
});
