import { expect, test } from 'vitest';
import { jsonChunks } from '../../src/base/json-chunks.js';
import { collect } from '../../src/base/pages.js';

const rows = Array.from({ length: 500 }, (_, id) => ({ id, text: 'a\n"b"', nested: { list: [id] } }));

test.each([[[]], [{}], [rows], [{ name: 'text', absent: undefined, none: [], rows, more: { a: [null] } }]])(
  'gives the text that JSON.stringify does (%#)',
  async (value) => {
    for (const indent of [0, 2]) {
      expect((await collect(jsonChunks(value, indent))).join('')).toBe(JSON.stringify(value, null, indent));
    }
  },
);

test('takes rows only as its text is read', async () => {
  let made = 0;
  async function* endless() {
    for (;;) yield made++;
  }
  const { value } = await jsonChunks({ rows: endless() }).next();
  expect(value).toMatch(/^\{"rows":\[0,1,2,/);
  expect(made).toBeLessThan(2000);
});
