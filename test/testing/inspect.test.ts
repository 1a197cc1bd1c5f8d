import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { dag, each, task } from '../../src/index.js';
import { packagePath } from '../../src/base/package-path.js';
import { graphOf, intervals } from '../../src/testing/index.js';
import { scratchFolder } from '../support/folder.js';
import { runProcess } from '../support/process.js';

const list = task({ id: 'list', run: () => [1] });
const use = task({ id: 'use', inputs: { n: each(list) }, rule: 'all_done', retries: 5, run: () => {} });
const spec = dag({
  id: 'd',
  schedule: '@daily',
  timezone: 'America/New_York',
  start: '2024-11-03',
  defaults: { retries: 1 },
  tasks: [use],
});

test('graphOf gives edges, rules and retries', () => {
  expect(graphOf(spec)).toEqual({
    list: { kind: 'task', parents: [], children: ['use'], rule: 'all_success', retries: 1, mapped: false },
    use: { kind: 'task', parents: ['list'], children: [], rule: 'all_done', retries: 5, mapped: true },
  });
});

test('intervals never begin before start', () => {
  expect(intervals(spec, { from: '2020-01-01', count: 1 })).toEqual([
    { start: '2024-11-03T04:00:00.000Z', end: '2024-11-04T05:00:00.000Z' },
  ]);
  expect(() => intervals(spec, { count: 0 })).toThrow('from 1 to');
  expect(() => intervals(spec, { form: '2024-12-01' })).toThrow('Did you mean "from"?');
});

test.each([
  ['dist/src/index.js', false],
  ['dist/src/testing/index.js', false],
  ['dist/src/define/load/load.js', false],
  ['dist/src/temporal/connect.js', true],
])('%s loads Temporal: %s', async (entry, loads) => {
  const cwd = scratchFolder({
    'hooks.mjs': `export function resolve(id, context, next) {
      if (id.startsWith('@temporalio/')) throw new Error('loaded Temporal');
      return next(id, context);
    }`,
    'main.mjs': `import { register } from 'node:module';
      register('./hooks.mjs', import.meta.url);
      await import(${JSON.stringify(pathToFileURL(packagePath(entry)))});`,
  });
  const { code, all } = await runProcess(process.execPath, ['main.mjs'], { cwd });
  expect([code !== 0, all.includes('loaded Temporal')]).toEqual([loads, loads]);
});
