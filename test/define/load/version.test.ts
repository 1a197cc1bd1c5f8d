import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadDags } from '../../../src/define/load/load.js';
import { scratchFolder, writeFiles } from '../../support/folder.js';
import { define, file, IMPORT, load } from './support.js';

const versionsAt = async (path) =>
  Object.fromEntries((await load(path)).dags.map(({ plan }) => [plan.id, plan.version]));

const PROJECT = {
  'app/package.json': '{ "dependencies": { "shared": "workspace:*" } }',
  'app/dags/deep.ts': file('deep', 'outer', "import { outer } from '../lib/outer';"),
  'app/dags/lazy.ts': file('lazy', "import('../lib/lazy.js')"),
  'app/dags/json.ts': file('json', 'rates', "import rates from '../lib/rates.json';"),
  'app/dags/own.ts': file('own', 'RATE', '\nconst RATE = 1;'),
  'app/dags/workspace.ts': file('workspace', 'shared', "import { shared } from 'shared';"),
  'app/dags/sql.ts': `${IMPORT} export default ${define('sql', '1', "files: ['sql/**', '!**/*.md']")};`,
  'app/dags/added.ts': `${IMPORT} export default ${define('added', '1', "files: ['models']")};`,
  'app/dags/options/dag.ts': file('options'),
  'app/dags/options/tsconfig.json': '{}',
  'app/dags/same.ts': `import { dag, shell } from 'tempodag'; import type { T } from '../lib/inner'; import 'installed';
    export default dag({ id: 'same', files: ['sql/b*', '!**/*.md'], tasks: [shell({ id: 't', command: ['ls', import.meta.dirname] })] });`,
  'app/dags/index.ts': "export { default } from './deep';",
  'app/lib/outer.ts': "export { inner as outer } from './inner';",
  'app/lib/inner.ts': 'export const inner = `a\nb`;\n',
  'app/lib/lazy.ts': 'export const n = 1;',
  'app/lib/rates.json': '{\n}',
  'app/sql/a.sql': 'select\n1',
  'app/sql/b.sql': 'select 2',
  'app/sql/b.md': 'Notes',
  'app/models/a.sql': '',
  'app/node_modules/installed/index.js': '',
  'shared/package.json': '{ "main": "index.js" }',
  'shared/index.js': "export { shared } from './more.js';",
  'shared/more.js': 'export const shared = 1;',
};

function linkedCheckout() {
  const folder = scratchFolder(PROJECT);
  symlinkSync(join(folder, 'shared'), join(folder, 'app/node_modules/shared'));
  return folder;
}

test('a version changes with what its DAG imports or lists, and with nothing else', async () => {
  const folder = linkedCheckout();
  const before = await versionsAt(join(folder, 'app/dags'));
  writeFiles(folder, {
    'app/lib/inner.ts': 'export const inner = 2;',
    'app/lib/lazy.ts': 'export const n = 2;',
    'app/lib/rates.json': '{ "eur": 2 }',
    'app/dags/own.ts': PROJECT['app/dags/own.ts'].replace('= 1', '= 2'),
    'app/dags/options/tsconfig.json': '{ "compilerOptions": { "useDefineForClassFields": false } }',
    'app/sql/a.sql': 'select 3',
    'app/sql/b.md': 'More notes',
    'app/models/b.sql': '',
    'app/node_modules/installed/index.js': '// Upgraded',
    'shared/more.js': 'export const shared = 2;',
  });
  const after = await versionsAt(join(folder, 'app/dags'));
  expect(Object.keys(before).filter((id) => before[id] === after[id])).toEqual(['same']);
});

test('a version is the same at another path, with other line ends, and however its DAG is reached', async () => {
  const expected = await versionsAt(join(linkedCheckout(), 'app/dags'));
  const windows = Object.entries(PROJECT).map(([path, text]) => [`other/${path}`, text.replaceAll('\n', '\r\n')]);
  const folder = scratchFolder({ ...Object.fromEntries(windows), 'other/app/sql/.DS_Store': '' });
  cpSync(join(folder, 'other/shared'), join(folder, 'other/app/node_modules/shared'), { recursive: true });
  symlinkSync(join(folder, 'other'), join(folder, 'current'));
  expect(await versionsAt(join(folder, 'current/app/dags'))).toEqual(expected);
  expect(await versionsAt(join(folder, 'current/app/dags/index.ts'))).toEqual({ deep: expected.deep });
});

test('`files` that could count for nothing are a fault', async () => {
  const lists = { typo: "['slq/**']", absolute: "['/sql/**']", bare: "'sql/**'", number: '[1]' };
  const dags = Object.entries(lists).map(([id, list]) => define(id, '1', `files: ${list}`));
  const loaded = await loadDags(
    scratchFolder({ 'sql/a.sql': '', 'a.ts': `${IMPORT} export default [${dags.join()}];` }),
  );
  expect(loaded.dags).toEqual([]);
  expect(loaded.faults).toMatchObject([
    { dagId: 'typo', cause: expect.stringContaining('matches no file') },
    { dagId: 'absolute', cause: expect.stringContaining('another checkout') },
    { dagId: 'bare', fix: expect.stringContaining('Use an array') },
    { dagId: 'number', cause: expect.stringContaining('files[0]') },
  ]);
});
