// Makes what a folder lists last through a power cut.
import { open, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';

const FOLDERS_REMEMBERED = 10_000;

/** False if it cannot, as on Windows and some network file systems. That is no reason to fail. */
async function sync(path: string): Promise<boolean> {
  const folder = await open(path).catch(() => undefined);
  if (!folder) return false;
  return folder
    .sync()
    .then(
      () => true,
      () => false,
    )
    .finally(() => folder.close());
}

/** Differs for a folder that any process has removed and made again. Inodes are reused, so it needs a birth time. */
const identityOf = (path: string): Promise<string | undefined> =>
  stat(path, { bigint: true }).then(
    ({ ino, birthtimeNs }) => (birthtimeNs > 0n ? `${ino}/${birthtimeNs}` : undefined),
    () => undefined,
  );

/** The result syncs a folder below `root`. A new folder is lost with all it holds, so it syncs that one's parent too. */
export function folderSyncer(root: string): (folder: string) => Promise<unknown> {
  /** The identities of folders whose parents have been synced, up to the root. */
  const lasting = new Map<string, string>();

  async function syncParentIfNew(folder: string): Promise<boolean> {
    if (folder === '.') return true;
    const identity = await identityOf(join(root, folder));
    if (identity !== undefined && identity === lasting.get(folder)) return true;
    const lasts = await syncFolder(posix.dirname(folder));
    if (lasting.size >= FOLDERS_REMEMBERED) lasting.clear();
    if (lasts && identity !== undefined) lasting.set(folder, identity);
    return lasts;
  }

  async function syncFolder(folder: string): Promise<boolean> {
    return (await Promise.all([sync(join(root, folder)), syncParentIfNew(folder)])).every(Boolean);
  }
  return syncFolder;
}
