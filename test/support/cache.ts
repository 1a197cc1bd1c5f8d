import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** What the tests install is kept here from one run to the next. */
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tempodag', 'tests');

/** A folder in the cache, which `fill` makes the first time. One that is interrupted leaves nothing in its place. */
export async function cachedFolder(name: string, fill: (folder: string) => Promise<unknown>) {
  const target = join(CACHE, name);
  if (existsSync(target)) return target;
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${target}-`);
  try {
    await fill(draft);
    // Another test file may have been quicker.
    if (!existsSync(target)) renameSync(draft, target);
    return target;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
