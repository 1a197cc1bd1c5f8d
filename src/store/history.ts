// A project's history, in files that never change: history/<project>/<month>/<time of the newest change>-<hash>.
// They belong to no workflow and no DAG, so `store prune` and `delete` leave them.
import pMap from 'p-map';
import { serverNow } from '../base/clock.js';
import type { Change, HistoryFile } from '../protocol/history.js';
import { FORMAT, migrate } from '../protocol/release.js';
import { digest, toName } from './keys.js';
import { getRequired } from './required.js';
import type { Store } from './store.js';

const READS_AT_ONCE = 32;
/** Past this, one listing of everything is quicker than one for each month. */
const MONTHS_LISTED = 24;

interface Contents {
  format: number;
  changes: Change[];
}

const folderOf = (project: string) => `history/${toName(project)}`;
const monthOf = (time: number) => new Date(time).toISOString().slice(0, 7);

/** The same changes make the same file. */
export async function fileChanges(store: Store, project: string, changes: Change[]): Promise<HistoryFile> {
  const until = changes.reduce((newest, { at }) => Math.max(newest, Date.parse(at)), 0);
  const text = JSON.stringify({ format: FORMAT, changes } satisfies Contents);
  const key = `${folderOf(project)}/${monthOf(until)}/${until}-${digest(text)}`;
  await store.put(key, text, { durable: true });
  return { key, until };
}

function foldersBetween(project: string, from: number, to: number): string[] {
  const folders: string[] = [];
  for (const month = new Date(monthOf(from)); month.getTime() <= to; month.setUTCMonth(month.getUTCMonth() + 1)) {
    if (folders.push(`${folderOf(project)}/${monthOf(month.getTime())}`) > MONTHS_LISTED) return [folderOf(project)];
  }
  return folders;
}

/** The changes in every file that has one from `since` on. It throws if it needs `lastFile`, and this store lacks it. */
export async function readFiledChanges(
  store: Store,
  project: string,
  since: number,
  lastFile?: HistoryFile,
): Promise<Change[]> {
  const keys = new Set(lastFile && lastFile.until >= since ? [lastFile.key] : []);
  for (const folder of foldersBetween(project, since, Math.max(serverNow(), lastFile?.until ?? 0))) {
    for await (const { key } of store.list(folder)) {
      if (Number(/\/(\d+)-[0-9a-f]+$/.exec(key)?.[1]) >= since) keys.add(key);
    }
  }
  const read = async (key: string) => {
    const contents = JSON.parse((await getRequired(store, key)).toString()) as Contents;
    return migrate('The history', contents, {}).changes;
  };
  return (await pMap(keys, read, { concurrency: READS_AT_ONCE })).flat();
}
