import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { build } from 'rolldown';
import { FROZEN_FOLDER, headerOf, unpackCommit } from './releases.js';

/** All the workflow code of a commit, as one module. Packages stay outside: a bundle must use the worker's SDK. */
export async function frozenCode(release: number, commit: string): Promise<string> {
  const cwd = mkdtempSync(join(tmpdir(), 'tempodag-freeze-'));
  try {
    unpackCommit(commit, cwd);
    const patch = join(FROZEN_FOLDER, `r${release}.patch`);
    if (existsSync(patch)) execaSync('git', ['apply', patch], { cwd });
    const { output } = await build({
      cwd,
      input: 'workflows/current.ts',
      external: /^(@|[\w-]+$)/,
      write: false,
      output: { comments: false },
      onLog(_, { message }) {
        throw new Error(message);
      },
    });
    return `${headerOf(release, commit)}\n${output[0].code}`;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
