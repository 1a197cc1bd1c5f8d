import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { TempodagError } from '../base/errors.js';
import { folderSyncer } from './folder-sync.js';
import { checkKey, isKey } from './keys.js';
import type { Store, StoreEntry } from './store.js';

/** Creates nothing until the first write. */
export function folderStore(root: string): Store {
  const pathOf = (key: string) => join(root, checkKey(key));
  const syncFolder = folderSyncer(root);

  function fail(cause: Error): never {
    const fix = 'Check that it is a folder with room, which this user can read and write.';
    throw new TempodagError('unreachable', `Cannot use the store at ${root}: ${cause.message}. ${fix}`, { cause });
  }
  const unlessMissing = (error: NodeJS.ErrnoException) => (error.code === 'ENOENT' ? undefined : fail(error));

  async function* list(folder: string): AsyncIterable<StoreEntry> {
    for (const entry of (await readdir(pathOf(folder), { withFileTypes: true }).catch(unlessMissing)) ?? []) {
      const key = `${folder}/${entry.name}`;
      // Drafts, and what people or their tools have left here.
      if (!isKey(key)) continue;
      if (entry.isDirectory()) {
        yield* list(key);
        continue;
      }
      const stats = await stat(pathOf(key)).catch(unlessMissing);
      if (stats) yield { key, bytes: stats.size, modifiedAt: stats.mtimeMs };
    }
  }

  async function removeEmpty(folder: string): Promise<void> {
    try {
      for (; folder !== '.'; folder = posix.dirname(folder)) await rmdir(pathOf(folder));
    } catch {
      // It holds something, and so do those above it.
    }
  }

  return {
    location: root,
    list,
    get: async (key) => readFile(pathOf(key)).catch(unlessMissing),
    async put(key, data, { durable = false } = {}) {
      const path = pathOf(key);
      const draft = join(dirname(path), `.${randomUUID()}`);
      await mkdir(dirname(path), { recursive: true }).catch(fail);
      try {
        await writeFile(draft, data, { flush: durable });
        await rename(draft, path);
        if (durable) await syncFolder(posix.dirname(key));
      } catch (error) {
        await rm(draft, { force: true }).catch(() => {});
        fail(error as Error);
      }
    },
    async delete(keys) {
      for (const key of keys) await rm(pathOf(key), { force: true }).catch(fail);
      for (const folder of new Set(keys.map((key) => posix.dirname(key)))) await removeEmpty(folder);
    },
  };
}
