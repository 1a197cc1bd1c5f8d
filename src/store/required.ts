import { TempodagError } from '../base/errors.js';
import type { Store } from './store.js';

/** Reads an entry that something in Temporal refers to. */
export async function getRequired(store: Store, key: string): Promise<Buffer> {
  const data = await store.get(key);
  if (data) return data;
  throw new TempodagError(
    'unreachable',
    `The store at ${store.location} has no entry ${key}. All workers and clients must share one store: ` +
      'set TEMPODAG_STORE to the same folder or s3:// URL for each.',
  );
}
