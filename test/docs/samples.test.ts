import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { beforeAll, describe, expect, test } from 'vitest';
import { starterFiles } from '../../src/cli/starter.js';
import { packagePath } from '../../src/base/package-path.js';
import { scratchFolder, writeFiles } from '../support/folder.js';
import { blocksOf, fileNameOf, PAGES, proseOf, readPage, type Page } from './pages.js';

const WRONG = {
  path: 'docs/wrong.md',
  text: [
    '# Wrong',
    '```ts',
    "import { task } from 'tempodag';",
    "const count = task({ id: 'count', run: () => 1 });",
    "task({ id: 'shout', inputs: { count }, run: ({ inputs }) => inputs.count.toUpperCase() });",
    '```',
    '[fine](cli.md#dates), [own](#wrong), [outside](https://temporal.io), ![no file](images/none.png)',
    '[no heading](cli.md#none)',
  ].join('\n'),
};

/** Compiles all samples in one program, as a project that has installed the built package would. */
function typeErrors(pages: Page[]) {
  const root = scratchFolder({ 'package.json': '{ "type": "module" }' });
  symlinkSync(packagePath('node_modules'), join(root, 'node_modules'));
  mkdirSync(join(root, 'pages/node_modules'), { recursive: true });
  symlinkSync(packagePath(), join(root, 'pages/node_modules/tempodag'));

  const pageOf = new Map<string, string>();
  for (const page of pages) {
    for (const { code, line } of blocksOf(page, 'ts', 'typescript')) {
      const file = join('pages', page.path, fileNameOf(code) ?? `${line}.ts`);
      expect(pageOf.has(join(root, file)), `${page.path} shows ${file} twice`).toBe(false);
      // The padding makes a line's number that of the page.
      writeFiles(root, { [file]: '\n'.repeat(line) + code });
      pageOf.set(join(root, file), page.path);
    }
  }

  const program = ts.createProgram([...pageOf.keys()], {
    target: ts.ScriptTarget.ES2023,
    lib: ['lib.es2023.d.ts'],
    module: ts.ModuleKind.NodeNext,
    types: ['node'],
    strict: true,
    noUncheckedIndexedAccess: true,
    noUnusedLocals: true,
    skipLibCheck: true,
    noEmit: true,
  });
  expect(program.getSourceFile(packagePath('dist/src/index.d.ts')), 'Build first').toBeDefined();
  return ts.getPreEmitDiagnostics(program).map(({ file, start = 0, messageText }) => {
    const place = file && `${pageOf.get(file.fileName)}:${file.getLineAndCharacterOfPosition(start).line + 1}`;
    return `${place}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`;
  });
}

/** As GitHub names them. */
const anchorsOf = (page: Page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function brokenLinks(page: Page) {
  const targets = [...proseOf(page).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g)].map(([, target]) => target);
  return targets.filter((target) => {
    const [file, anchor] = target.split('#');
    const path = join(dirname(page.path), file);
    if (file && !existsSync(packagePath(path))) return true;
    return anchor !== undefined && !anchorsOf(file ? readPage(path) : page).includes(anchor);
  });
}

describe('TypeScript samples', () => {
  let errors: string[];
  beforeAll(() => void (errors = typeErrors([...PAGES, WRONG])));

  test('compile against the built package', () => {
    const fences = PAGES.flatMap(({ text }) => text.match(/```(ts|typescript)\b/g) ?? []);
    expect(PAGES.flatMap((page) => blocksOf(page, 'ts', 'typescript'))).toHaveLength(fences.length);
    expect(errors.filter((error) => !error.startsWith(WRONG.path))).toEqual([]);
  });

  test('a wrong one is caught, at its line', () => {
    expect(errors.filter((error) => error.startsWith(WRONG.path))).toEqual([
      "docs/wrong.md:5: Property 'toUpperCase' does not exist on type 'number'.",
    ]);
  });

  test('the first DAG is the one that init writes', () => {
    const [first] = blocksOf(readPage('docs/first-dag.md'), 'ts');
    expect(first.code).toBe(`// dags/orders.ts\n${starterFiles('pipelines')['dags/orders.ts']}`);
  });
});

describe('relative links', () => {
  test.each(PAGES)('those of $path resolve', (page) => {
    expect(brokenLinks(page)).toEqual([]);
  });

  test('a missing file or heading is caught', () => {
    expect(brokenLinks(WRONG)).toEqual(['images/none.png', 'cli.md#none']);
  });

  test('the README leads to every page', () => {
    const [readme, ...others] = PAGES;
    expect(others.map(({ path }) => path).filter((path) => !readme.text.includes(`](${path})`))).toEqual([]);
  });
});
