// Builds of other releases, each as the folder of its package.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { workflowCodeIn } from '../../scripts/frozen-code.js';
import { frozenReleases, unpackCommit } from '../../scripts/releases.js';
import { packagePath } from '../../src/base/package-path.js';
import { FORMAT } from '../../src/protocol/release.js';
import { cachedFolder } from '../support/cache.js';
import { scratchFolder } from '../support/folder.js';

/** A release as it was made: from its commit, with the packages of its lock file. */
export function releasedBuild(release: number) {
  const commit = frozenReleases().get(release);
  return cachedFolder(commit, async (cwd) => {
    unpackCommit(commit, cwd);
    const run = execa({ cwd, env: { NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS } });
    await run`npm ci --ignore-scripts --no-audit --no-fund --prefer-offline`;
    await run`npx tsc --noCheck`;
    await run`npm run build:workflows`;
  });
}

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
