import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { formatFault } from '../../../src/define/compile/fault.js';
import { loadDags } from '../../../src/define/load/load.js';
import { packagePath } from '../../../src/base/package-path.js';
import { scratchFolder, writeFiles } from '../../support/folder.js';
import { define, file, IMPORT, load, resultsOf } from './support.js';

const ids = ({ dags }) => dags.map(({ plan }) => plan.id);

describe.each([
  ['no package.json', {}],
  ['CommonJS', { 'package.json': '{}' }],
  ['ES modules', { 'package.json': '{"type":"module"}' }],
])('in a project with %s', (_, manifest) => {
  test('every kind of module loads, at any depth, and tests and tools do not', async () => {
    const skipped = [
      'node_modules/x/i.js',
      '.cache/a.ts',
      'a.test.ts',
      'b.spec.mjs',
      'types.d.ts',
      'test/a.ts',
      'a.txt',
    ];
    const folder = scratchFolder(
      {
        ...manifest,
        ...Object.fromEntries(skipped.map((path) => [path, 'throw new Error("loaded")'])),
        'a.ts': `\uFEFF${file('a', '1 as number').replaceAll('\n', '\r\n')}`,
        'b.mts': `#!/usr/bin/env node\n${file('b')}`,
        'c.js': file('c'),
        'helper.ts': 'export const constructor = null;',
        'my team/d.mjs': `${IMPORT} export const d = ${define('d')}, more = [${define('e')}, d], other = 5;`,
        'my team/f.js': `const { dag, task } = require('tempodag'); module.exports = ${define('f')};`,
        'my team/g.cts': `import tempodag = require('tempodag'); const { dag, task } = tempodag; export = ${define('g')};`,
        'my team/h.cjs': `const { dag, task } = require('tempodag'); exports.h = ${define('h')};`,
        'my team/i#1%.cts': file('i'),
        'my team/j.tsx': file('j'),
      },
      'with space ',
    );
    expect(ids(await load(folder))).toEqual(['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j']);
  });

  test('a second load sees edits to the file and to all that it imports', async () => {
    const version = (n) => ({
      'dags/a.mjs': file(
        'a',
        `[${n}, ts, mjs, js, cjs, data.n]`,
        `import { ts } from '../lib/t.js'; import { mjs } from '../lib/m.mjs'; import { js } from '../lib/j.js';
         import cjs from '../lib/c.cjs'; import data from '../lib/d.json' with { type: 'json' };`,
      ),
      'lib/t.ts': `export const ts: number = ${n};`,
      'lib/m.mjs': `export const mjs = ${n};`,
      'lib/j.js': `export const js = ${n};`,
      'lib/c.cjs': "module.exports = require('./inner.cjs').n;",
      'lib/inner.cjs': `exports.n = ${n};`,
      'lib/d.json': `\uFEFF{"n": ${n}}`,
    });
    const folder = scratchFolder({ ...manifest, ...version(1) });
    const before = await load(join(folder, 'dags'));
    expect(await resultsOf(join(folder, 'dags'))).toEqual({ a: Array(6).fill(1) });
    writeFiles(folder, version(2));
    const after = await load(join(folder, 'dags'));
    expect(await resultsOf(join(folder, 'dags'))).toEqual({ a: Array(6).fill(2) });
    expect(after.dags[0].plan.version).not.toBe(before.dags[0].plan.version);
    expect(after.sources.map((path) => relative(folder, path)).sort()).toEqual(Object.keys(version(2)).sort());
  });
});

test('aliases, top-level await, import.meta, and CommonJS, ES and native packages work', async () => {
  const folder = scratchFolder({
    'tsconfig.json': '{ // a comment\n "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } }',
    'lib/slow.ts': 'enum Unit { Cents = 7 }\nexport const slow = await Promise.resolve(Unit.Cents);',
    'node_modules/old/index.js': 'module.exports = Object.assign(() => "called", { named: "named" });',
    'dags/a.ts': file(
      'a',
      `[slow, old(), named, z.string().parse('z'), new Database(':memory:').prepare('select 1 n').get().n,
        basename(__dirname), later]`,
      `import { slow } from '@lib/slow'; import old, { named } from 'old'; import { z } from 'zod';
       import Database from 'libsql'; import { basename, dirname } from 'node:path'; import { fileURLToPath } from 'url';
       const __dirname = dirname(fileURLToPath(import.meta.url)); const later = (await import('../lib/slow.js')).slow;`,
    ),
  });
  for (const name of ['zod', 'libsql'])
    symlinkSync(packagePath('node_modules', name), join(folder, 'node_modules', name));
  expect((await resultsOf(join(folder, 'dags'))).a).toEqual([7, 'called', 'named', 'z', 1, 'dags', 7]);
});

test('a stack trace has the line and column of the TypeScript source', async () => {
  const source = `${IMPORT}
    interface Row {
      id: number;
    }

    export default dag({ id: 'a', tasks: [task({ id: 't', run: async (): Promise<Row> => {
      throw new Error('on line 7');
    } })] });`;
  const folder = scratchFolder({ 'a.ts': source });
  expect((await resultsOf(folder)).a.split('\n')[1]).toContain(`${join(folder, 'a.ts')}:7:13)`);
});

test('a shared module runs once, a cycle of imports ends, and a DAG belongs to the file that defines it', async () => {
  const folder = scratchFolder({
    'a-index.ts': "export { default } from './z.js';",
    'z.ts': file('z', 'ping()', "import { ping } from './lib/ping.js';"),
    'lib/ping.ts': "import { pong } from './pong.js'; export const ping = () => pong(); export const word = 'hi';",
    'lib/pong.ts': "import { word } from './ping.js'; export const pong = () => word;",
  });
  symlinkSync(folder, join(folder, 'lib', 'loop'));
  const loaded = await load(folder);
  expect(loaded.dags.map(({ file }) => relative(folder, file))).toEqual(['z.ts']);
  expect(await resultsOf(folder)).toEqual({ z: 'hi' });
});

test('broken files are reported with their lines, and the others load', async () => {
  const folder = scratchFolder({
    'dags/a-syntax.ts': `${IMPORT}\n\nconst = 1;`,
    'dags/b-throws.ts': "import '../lib.js';",
    'dags/c-throws-too.ts': file('c', '1', "import '../lib.js';"),
    'dags/d-missing.ts': "\nimport 'not-installed';",
    'dags/e-faulty.ts': file('not valid'),
    'dags/f-twin.ts': file('twin'),
    'dags/g-twin.ts': file('twin'),
    'dags/h-good.ts': file('good'),
    'lib.ts': "\nthrow new Error('no config');",
  });
  const loaded = await loadDags(join(folder, 'dags'));
  expect(ids(loaded)).toEqual(['good']);
  expect(loaded.faults.map((fault) => formatFault(fault).replace(`${folder}/dags/`, ''))).toEqual([
    expect.stringMatching(/^a-syntax.ts: It failed to load at line 3: SyntaxError: Unexpected token/),
    expect.stringMatching(/^b-throws.ts: It failed to load at line 2 of ..\/lib.ts: Error: no config\./),
    expect.stringMatching(/^c-throws-too.ts: .*no config/),
    expect.stringMatching(/^d-missing.ts: It failed to load at line 2: .*'not-installed'\. Install that package/),
    'g-twin.ts: DAG "twin": Another DAG in f-twin.ts has the same id. Rename one of them.',
    expect.stringMatching(/^e-faulty.ts: DAG "not valid": `id`/),
  ]);
});

test('a file that exits, or is not UTF-8, is a fault of its own', async () => {
  const folder = scratchFolder({
    'a.ts': '\nif (!process.env.NO_SUCH_SETTING) process.exit(0);',
    'd.ts': file('good'),
  });
  writeFileSync(join(folder, 'b.ts'), file('b', "'Zürich'"), 'latin1');
  writeFileSync(join(folder, 'c.ts'), `\uFEFF${file('c')}`, 'utf16le');
  const loaded = await loadDags(folder);
  expect(ids(loaded)).toEqual(['good']);
  expect(loaded.faults.map(({ cause }) => cause)).toEqual([
    expect.stringMatching(/at line 2: .*called process\.exit\(0\)/),
    expect.stringContaining('b.ts must be saved as UTF-8'),
    expect.stringContaining('c.ts must be saved as UTF-8'),
  ]);
});

test('a wrong path is refused, and a named file must export a DAG', async () => {
  const folder = scratchFolder({ 'revenue.ts': 'export const x = 1;', 'notes.txt': '' });
  await expect(loadDags(join(folder, 'revenue'))).rejects.toThrow(/no file or folder.*Did you mean "revenue.ts"/);
  await expect(loadDags(join(folder, 'notes.txt'))).rejects.toThrow(/not a DAG file/);
  expect((await loadDags(join(folder, 'revenue.ts'))).faults).toMatchObject([{ cause: 'It exports no DAG.' }]);
});

describe('the cache of compiled files', () => {
  async function loadWith(cache) {
    const temporary = scratchFolder();
    const project = scratchFolder({ 'etl.ts': file('etl', "'private text'") });
    vi.stubEnv('XDG_CACHE_HOME', cache).stubEnv('TMPDIR', temporary);
    onTestFinished(() => void vi.unstubAllEnvs());
    await load(project);
    // The compiler unpacks its own program there, if it has no other place.
    expect(readdirSync(temporary).filter((name) => !name.startsWith('swc-native'))).toEqual([]);
  }

  test('is in a folder that only its user can enter', async () => {
    const cache = scratchFolder({ 'tempodag/compiled/.keep': '' });
    await loadWith(cache);
    const folder = join(cache, 'tempodag/compiled');
    expect(statSync(folder).mode & 0o777).toBe(0o700);
    expect(
      readdirSync(folder)
        .map((name) => readFileSync(join(folder, name), 'utf8'))
        .join(),
    ).toContain('private text');
  });

  test('is done without if there can be no such folder', () => loadWith(join(scratchFolder({ file: '' }), 'file')));
});
