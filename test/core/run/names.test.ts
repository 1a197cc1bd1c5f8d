import { expect, test } from 'vitest';
import { each } from '../../../src/index.js';
import { pageOfTask } from '../../../src/web/task-page.js';
import { drive, fails, mark, step } from './driver.js';

const [COMPOSED, COMBINING] = ['M\u00fcller.csv', 'Mu\u0308ller.csv'];
const loading = (keys) => drive([step('load', { inputs: { file: each(keys, { key: (name) => name }) } })]);

test.each([
  [COMBINING, COMPOSED],
  [COMPOSED, COMBINING],
  [COMPOSED, ` ${COMPOSED} `],
])('an item is found however Unicode spells its key (%#)', async (key, typed) => {
  const driver = (await loading(['other', key])).end(`load[${key}]`, fails('boom', false));
  const name = `load[${typed}]`;
  expect(driver.ask('logs', name).place.item).toBe(key);
  expect(driver.ask('task', name).report.state).toBe('failed');

  const query = { search: typed.trim().toLowerCase(), offset: 0, limit: 10 };
  expect(pageOfTask(driver.report().tasks.load, query).items.map((item) => item.key)).toEqual([key]);

  driver.rerun([name]);
  expect(driver.running).toContain(`load[${key}]`);
  driver.order(mark([name], 'success'));
  expect(driver.ask('task', name).report.state).toBe('success');
});

test('of keys that look alike, each is found by its own spelling, and a third spelling is refused', async () => {
  const driver = await loading(['\u212b', '\u00c5']);
  expect(driver.ask('logs', 'load[\u212b]').place.item).toBe('\u212b');
  expect(driver.ask('logs', 'load[\u00c5]').place.item).toBe('\u00c5');
  expect(driver.ask('logs', 'load[A\u030a]').message).toContain('has 2 items that look like');
});
