import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { workflowCodeIn } from '../../scripts/frozen-code.js';
import { packagePath } from '../../src/base/package-path.js';
import { FORMAT } from '../../src/protocol/release.js';
import { scratchFolder } from '../support/folder.js';

/** What the next release would be, were today's code frozen and nothing else changed. */
export async function nextBuild() {
  const root = scratchFolder();
  for (const part of ['dist', 'package.json', 'workflows/releases']) {
    cpSync(packagePath(part), join(root, part), { recursive: true });
  }
  symlinkSync(packagePath('node_modules'), join(root, 'node_modules'));
  const edit = (file, from, to) =>
    writeFileSync(join(root, file), readFileSync(join(root, file), 'utf8').replace(from, to));
  writeFileSync(join(root, `workflows/releases/r${FORMAT}.js`), await workflowCodeIn(packagePath()));
  const added = `import * as last from './r${FORMAT}.js';\n$& ${FORMAT}: last,`;
  edit('dist/workflows/releases/index.js', 'export const FROZEN = {', added);
  edit('dist/src/protocol/release.js', `FORMAT = ${FORMAT}`, `FORMAT = ${FORMAT + 1}`);
  await execa({ cwd: root })`npm run build:workflows`;
  return root;
}
