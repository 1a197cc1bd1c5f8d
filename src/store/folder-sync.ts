// Makes what a folder lists last through a power cut.
import { open, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';

const FOLDERS_REMEMBERED = 10_000;

/** Windows and some network file systems cannot, which is no reason to fail. */
async function sync(path: string): Promise<void> {
  const folder = await open(path).catch(() => undefined);
  await folder?.sync().catch(() => {});
  await folder?.close();
}

/** Differs for a folder that any process has removed and made again. */
const identityOf = (path: string): Promise<string | undefined> =>
  stat(path, { bigint: true }).then(
    ({ ino, birthtimeNs }) => `${ino}/${birthtimeNs}`,
    () => undefined,
  );

/** The result syncs a folder below `root`. A new folder is lost with all it holds, so it syncs that one's parent too. */
export function folderSyncer(root: string): (folder: string) => Promise<void> {
  /** The identities of folders whose parents have been synced, up to the root. */
  const lasting = new Map<string, string>();

  async function syncParentIfNew(folder: string): Promise<void> {
    if (folder === '.') return;
    const identity = await identityOf(join(root, folder));
    if (identity === undefined || identity === lasting.get(folder)) return;
    await syncFolder(posix.dirname(folder));
    if (lasting.size >= FOLDERS_REMEMBERED) lasting.clear();
    lasting.set(folder, identity);
  }

  async function syncFolder(folder: string): Promise<void> {
    await Promise.all([sync(join(root, folder)), syncParentIfNew(folder)]);
  }
  return syncFolder;
}
