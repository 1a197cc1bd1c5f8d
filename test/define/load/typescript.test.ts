// Each sample runs as a task, and again as `tsc` compiles it. The two must agree.
import { join } from 'node:path';
import { execa } from 'execa';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { loadDags } from '../../../src/define/load/load.js';
import { scratchFolder } from '../../support/folder.js';
import { file, resultsOf } from './support.js';

const ROW = `class Base { constructor(v: object) { Object.assign(this, v); } }
  class Row extends Base { id!: number }
  export const result = new Row({ id: 7 }).id ?? 'reset';`;
const H = 'const h = (tag: unknown, props: unknown, ...children: unknown[]) => ({ tag, props, children });';

const SAMPLES: Record<string, [options: object, source: string, expected: unknown]> = {
  assigned: [{ useDefineForClassFields: false }, ROW, 7],
  old_target: [{ target: 'ES2020' }, ROW, 7],
  defined: [{}, ROW, 'reset'],
  parameters: [
    { useDefineForClassFields: false },
    'class A { twice = this.n * 2; constructor(private n: number) {} } export const result = new A(4).twice;',
    8,
  ],
  legacy: [
    { experimentalDecorators: true, emitDecoratorMetadata: true, useDefineForClassFields: false },
    `export const result: string[] = [];
     (Reflect as any).metadata = (key: string, type: any) => () => void (key === 'design:type' && result.push(type.name));
     const column = (_: object, name: string) => void result.push(name);
     interface Shape { sides: number }
     class Row { @column id!: number; @column at!: Date; @column shape!: Shape; }`,
    ['Number', 'id', 'Date', 'at', 'Object', 'shape'],
  ],
  standard: [
    {},
    `const twice = (method: () => number, { name }: ClassMethodDecoratorContext) => () => [name, 2 * method()] as any;
     const plus = () => (value: number) => value + 1;
     class A { @plus n = 1; accessor m = 5; @twice half() { return 21; } }
     export const result = [new A().half(), new A().n, new A().m, A.name];`,
    [['half', 42], 2, 5, 'A'],
  ],
  enums: [
    {},
    `const enum Bit { A = 1 << 2, B } enum Unit { Cents = 'c' } namespace Unit { export const all = [Unit.Cents]; }
     export const result = [Bit.B, Unit.all];`,
    [5, ['c']],
  ],
  disposed: [
    {},
    `export const result: string[] = [];
     { using _ = { [Symbol.dispose]: () => result.push('closed') }; result.push('open'); }`,
    ['open', 'closed'],
  ],
  jsx: [
    { jsx: 'react', jsxFactory: 'h' },
    `${H} export const result = <b id="1">hi</b>;`,
    { tag: 'b', props: { id: '1' }, children: ['hi'] },
  ],
};

test('task code gives what tsc gives', async () => {
  const files = {};
  for (const [id, [options, source]] of Object.entries(SAMPLES)) {
    const name = id === 'jsx' ? 'sample.tsx' : 'sample.ts';
    const compilerOptions = { target: 'ES2022', module: 'ESNext', ...options };
    files[`${id}/base.json`] = JSON.stringify({ compilerOptions });
    files[`${id}/tsconfig.json`] = '{ "extends": "./base.json" }';
    files[`${id}/${name}`] = source;
    files[`${id}/dag.ts`] = file(id, 'result', "import { result } from './sample';");
    const converted = ts.convertCompilerOptionsFromJson(compilerOptions, '.').options;
    files[`.tsc/${id}.mjs`] = ts.transpileModule(source, { fileName: name, compilerOptions: converted }).outputText;
  }
  files['.tsc/all.mjs'] = `const all = {};
    for (const id of ${JSON.stringify(Object.keys(SAMPLES))}) all[id] = (await import('./' + id + '.mjs')).result;
    console.log(JSON.stringify(all));`;
  const folder = scratchFolder(files);
  const expected = Object.fromEntries(Object.entries(SAMPLES).map(([id, [, , value]]) => [id, value]));
  expect(JSON.parse((await execa(process.execPath, [join(folder, '.tsc/all.mjs')])).stdout)).toEqual(expected);
  expect(await resultsOf(folder)).toEqual(expected);
});

test('options and paths come through references, and a file that none includes goes by its importer', async () => {
  const folder = scratchFolder({
    'tsconfig.json': '{ "files": [], "references": [{ "path": "./web" }, { "path": "./tsconfig.dags.json" }] }',
    'web/tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./*"] } } }',
    'tsconfig.dags.json': JSON.stringify({
      include: ['dags'],
      compilerOptions: { useDefineForClassFields: false, paths: { '@/*': ['./lib/*'] } },
    }),
    'lib/index.ts': "export * from '@/row.js';",
    'lib/row.ts': ROW,
    'lib/row.js': "export const result = 'stale output';",
    'dags/a.ts': file('a', 'result', "import { result } from '../lib';"),
  });
  expect(await resultsOf(join(folder, 'dags'))).toEqual({ a: 7 });
});

test('types can be exported again, and imported for decorators, without the word type', async () => {
  const folder = scratchFolder({
    'tsconfig.json': '{ "compilerOptions": { "experimentalDecorators": true, "emitDecoratorMetadata": true } }',
    'lib/row.ts':
      'export interface Row {} export type Id = string; export let count = 0; export const add = () => ++count;',
    'lib/index.ts': `export { Row, count, add } from './row'; import { Id } from './row'; export { Id };
      export { Context, skip } from 'tempodag'; export * as row from './row'; // Zürich`,
    'dags/a.ts': file(
      'a',
      '[add(), count, Object.keys(lib.row), "Row" in lib, typeof lib.skip]',
      `const city = 'Zürich'; import * as lib from '../lib'; import { Row, add, count } from '../lib';
       import { Context } from 'tempodag'; class A { @(() => {}) row!: Row; @(() => {}) context!: Context }`,
    ),
  });
  expect(await resultsOf(join(folder, 'dags'))).toEqual({ a: [1, 1, ['add', 'count'], false, 'function'] });
});

test('CommonJS and JSON give all their names, however they are imported', async () => {
  const folder = scratchFolder({
    'node_modules/old/index.js': 'module.exports = Object.assign(Object.create({ inherited: 2 }), { named: 1 });',
    'node_modules/marked/index.js': "exports.__esModule = true; exports.default = 'default';",
    'lib/rates.json': '{ "eur": 3 }',
    'lib/sloppy.js': 'leaked = 4; exports.n = leaked; return;',
    'dags/a.ts': file(
      'a',
      `[old.named, inherited, eur, rates.eur, marked, (await import('old')).named, (await import('../lib/rates.json')).default.eur,
        (await import('../lib/' + 'rates.json', { with: { type: 'json' } })).default.eur, require('../lib/sloppy').n,
        __filename.slice(__dirname.length + 1), import.meta.resolve('../lib/rates.json').slice(0, 5), require.main === module]`,
      `import * as old from 'old'; import { inherited } from 'old'; import rates, { eur } from '../lib/rates.json';
       import marked from 'marked';`,
    ),
    'dags/node/tsconfig.json': '{ "compilerOptions": { "module": "NodeNext" } }',
    'dags/node/b.mts': file('b', 'marked.default', "import marked from 'marked';"),
  });
  expect(await resultsOf(join(folder, 'dags'))).toEqual({
    a: [1, 2, 3, 3, 'default', 1, 3, 3, 4, 'a.ts', 'file:', false],
    b: 'default',
  });
});

test('a module that is both imported and required runs once, and its variables stay live', async () => {
  const folder = scratchFolder({
    'tsconfig.json': '{ "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } }',
    'lib/counter.ts':
      "import { step } from './step.js'; export let count = 0; export const add = () => (count += step);",
    'lib/step.ts': 'export const step: number = 1;',
    'lib/old.cjs': "require('tempodag'); exports.old = 'old';",
    'lib/all.ts': "export * from './old.cjs';",
    'dags/a.ts': file(
      'a',
      '[add(), count, old]',
      "import { add, count } from '../lib/counter'; import { old } from '../lib/all';",
    ),
    'dags/b.cjs': `const { dag, task } = require('tempodag'); const counter = require('@lib/counter');
      module.exports = dag({ id: 'b', tasks: [task({ id: 't', run: async () => counter.add() })] });`,
    'dags/c.cts': `import { dag, task } from 'tempodag';
      interface Gap {}
      export = dag({ id: 'c', tasks: [task({ id: 't', run: async (): Promise<Gap> => { throw new Error('c'); } })] });`,
  });
  expect(await resultsOf(join(folder, 'dags'))).toEqual({
    a: [1, 1, 'old'],
    b: 2,
    c: expect.stringContaining('c.cts:3:94)'),
  });
});

test('what cannot be linked is a fault with its place', async () => {
  const folder = scratchFolder({
    'lib/x.ts': 'export const x = 1;',
    'lib/bad.ts': 'export const a = 1;\nexport const b = {{',
    'lib/bad.json': '{,}',
    'dags/a.ts': file('a', 'y', "\nimport { y } from '../lib/x';"),
    'dags/b.ts': file('b', 'b', "import { b } from '../lib/bad';"),
    'dags/c.ts': file('c', 'c', "import c from '../lib/bad.json';"),
    'dags/d.cjs': "\n\nrequire('./nothing');",
    'dags/e/tsconfig.json': '{ "extends": "./gone.json" }',
    'dags/e/e.ts': file('e'),
  });
  expect((await loadDags(join(folder, 'dags'))).faults.map(({ cause }) => cause)).toEqual([
    expect.stringMatching(/at line 2: .*'..\/lib\/x' exports no value named 'y'/),
    expect.stringMatching(/at line 2 of ..\/lib\/bad.ts: SyntaxError/),
    expect.stringContaining('bad.json is not valid JSON'),
    expect.stringMatching(/at line 3: .*Cannot find module '.\/nothing'/),
    expect.stringMatching(/tsconfig.json cannot be read: .*gone.json/),
  ]);
});

test('a lazy import gives the file as it was at the start, or else refuses', async () => {
  const swap = (name) => `writeFileSync(__dirname + '/../lib/${name}.ts', 'export const v = "new";')`;
  const head = "import { writeFileSync } from 'node:fs';";
  const folder = scratchFolder({
    'package.json': '{}',
    ...Object.fromEntries(
      ['written', 'computed', 'kept'].map((name) => [`lib/${name}.ts`, 'export const v: string = "old";']),
    ),
    'dags/a.ts': file('a', `(${swap('written')}, (await import('../lib/written')).v)`, head),
    'dags/b.ts': file('b', `(${swap('computed')}, (await import('../lib/' + 'computed')).v)`, head),
    'dags/c.ts': file('c', "(await import('../lib/' + 'kept')).v"),
  });
  expect(await resultsOf(join(folder, 'dags'))).toEqual({
    a: 'old',
    b: expect.stringMatching(/computed.ts has changed.*Restart the worker/),
    c: 'old',
  });
});
