import { dagFolder, describeKey } from './keys.js';
import type { Store } from './store.js';

/** Removes and counts a DAG's logs and outputs. Payloads stay until pruned: its workflows cannot close without them. */
export async function removeDag(store: Store, dagId: string): Promise<number> {
  const keys: string[] = [];
  for await (const { key } of store.list(dagFolder(dagId))) {
    if (describeKey(key).kind !== 'payloads') keys.push(key);
  }
  await store.delete(keys);
  return keys.length;
}
