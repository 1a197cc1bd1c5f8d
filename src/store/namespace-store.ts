import { FORMAT_1_FOLDER, isFormat1, namespaceFolder } from './keys.js';
import type { Store } from './store.js';

/** One namespace's part of a store. It cannot write, list or delete anywhere else. */
export interface NamespaceStore extends Store {
  readonly namespaceId: string;
  /** The folder or URL of that part, for messages. */
  readonly ownLocation: string;
  /** Counts what format 1 left outside every namespace's folder. */
  countUnowned(): Promise<number>;
}

/**
 * Keys are relative to the namespace's folder, so those in Temporal's histories hold when a person moves it.
 *
 * Format 1 gave all namespaces the same keys. Two that ran a DAG for one date share its logs and any equal outputs, so
 * no record shows that such an entry is one namespace's alone. It is only read, until a person moves it into a folder.
 */
export function namespaceStore(whole: Store, namespaceId: string): NamespaceStore {
  const root = namespaceFolder(namespaceId);
  const own = (key: string) => `${root}/${key}`;
  return {
    location: whole.location,
    isBilledByRequest: whole.isBilledByRequest,
    namespaceId,
    ownLocation: `${whole.location.replace(/\/+$/, '')}/${root}`,
    get: async (key) => (await whole.get(own(key))) ?? (isFormat1(key) ? whole.get(key) : undefined),
    put: (key, data, options) => whole.put(own(key), data, options),
    async *list(folder) {
      for await (const entry of whole.list(own(folder))) yield { ...entry, key: entry.key.slice(root.length + 1) };
    },
    delete: (keys) => whole.delete(keys.map(own)),
    async countUnowned() {
      let count = 0;
      const entries = whole.list(FORMAT_1_FOLDER)[Symbol.asyncIterator]();
      while (!(await entries.next()).done) count++;
      return count;
    },
  };
}
