import { dagFolder, describeKey, inFormat1 } from './keys.js';
import type { Store } from './store.js';

/** Removes and counts a DAG's logs and outputs. Payloads stay until pruned: its workflows cannot close without them. */
export async function removeDag(store: Store, dagId: string): Promise<number> {
  const keys: string[] = [];
  for (const folder of [dagFolder(dagId), inFormat1(dagFolder(dagId))]) {
    for await (const { key } of store.list(folder)) if (describeKey(key).kind !== 'payloads') keys.push(key);
  }
  await store.delete(keys);
  return keys.length;
}
