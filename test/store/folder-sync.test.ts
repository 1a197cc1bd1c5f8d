import { open, rm, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { expect, test, vi } from 'vitest';
import { folderStore } from '../../src/store/folder-store.js';
import { scratchFolder } from '../support/folder.js';

vi.mock('node:fs/promises', { spy: true });

function watchedStore() {
  const root = scratchFolder();
  const store = folderStore(root);
  async function syncedFor(key: string) {
    vi.mocked(open).mockClear();
    await store.put(key, 'text', { durable: true });
    return vi.mocked(open).mock.calls.map(([path]) => relative(root, path) || '.');
  }
  return { root, store, syncedFor };
}

test('a durable entry syncs its folder, and the parent of each folder that is not known to last', async () => {
  const { store, syncedFor } = watchedStore();
  expect(await syncedFor('a/b/c/one')).toEqual(['a/b/c', 'a/b', 'a', '.']);
  expect(await syncedFor('a/b/c/two')).toEqual(['a/b/c']);
  await store.put('a/d/e/log', 'text');
  expect(await syncedFor('a/d/e/one')).toEqual(['a/d/e', 'a/d', 'a']);
});

test('a folder that another process has made again is new', async () => {
  const { root, syncedFor } = watchedStore();
  await syncedFor('a/b/c/one');
  // A file system's clock moves in steps of up to 10 ms.
  const { birthtimeMs } = await stat(join(root, 'a/b/c'));
  await expect.poll(() => Date.now() - birthtimeMs).toBeGreaterThan(20);
  await rm(join(root, 'a/b'), { recursive: true });
  await folderStore(root).put('a/b/c/log', 'text');
  expect(await syncedFor('a/b/c/one')).toEqual(['a/b/c', 'a/b', 'a']);
});

test('a folder is not known to last if its parent could not be synced', async () => {
  const { syncedFor } = watchedStore();
  const refused = () => Promise.reject(new Error('EMFILE'));
  await vi.mocked(open).withImplementation(refused, () => syncedFor('a/b/one'));
  expect(await syncedFor('a/b/two')).toEqual(['a/b', 'a', '.']);
});

test('no folder is known to last on a file system that has no birth times', async () => {
  const { syncedFor } = watchedStore();
  const unborn = async () => ({ ino: 1n, birthtimeNs: 0n });
  await vi.mocked(stat).withImplementation(unborn, async () => {
    await syncedFor('a/b/one');
    expect(await syncedFor('a/b/two')).toEqual(['a/b', 'a', '.']);
  });
});
