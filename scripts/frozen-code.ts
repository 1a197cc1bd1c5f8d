import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { build } from 'rolldown';
import { FROZEN_FOLDER, headerOf, unpackCommit } from './releases.js';

/** The workflow code of the source in `cwd`, as one module. Packages stay outside: it must use the worker's SDK. */
export async function workflowCodeIn(cwd: string): Promise<string> {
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
  return output[0].code;
}

export async function frozenCode(release: number, commit: string): Promise<string> {
  const cwd = mkdtempSync(join(tmpdir(), 'tempodag-freeze-'));
  try {
    unpackCommit(commit, cwd);
    const patch = join(FROZEN_FOLDER, `r${release}.patch`);
    if (existsSync(patch)) execaSync('git', ['apply', patch], { cwd });
    return `${headerOf(release, commit)}\n${await workflowCodeIn(cwd)}`;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
