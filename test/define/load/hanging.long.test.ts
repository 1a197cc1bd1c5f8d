import { expect, test } from 'vitest';
import { loadDags } from '../../../src/define/load/load.js';
import { scratchFolder } from '../../support/folder.js';
import { file } from './support.js';

test('files that wait for ever on something that is alive are named, and the others load', async () => {
  const folder = scratchFolder({
    'a.ts': file('a', '1', "import './.connect.ts';"),
    'b.ts': file('b', '1', "import './.connect.ts';"),
    'c.ts': file('c'),
    'slow.ts': file('slow', '1', 'await new Promise((resolve) => setTimeout(resolve, 3000));'),
    '.connect.ts': 'await new Promise(() => setInterval(() => {}, 1000));',
  });
  const { dags, faults } = await loadDags(folder);
  expect(dags.map(({ plan }) => plan.id)).toEqual(['c', 'slow']);
  const cause = expect.stringContaining('still awaits something after 20 seconds');
  expect(faults).toMatchObject(['a.ts', 'b.ts'].map((name) => ({ file: expect.stringContaining(name), cause })));
});
