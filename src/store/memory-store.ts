import { checkKey } from './keys.js';
import type { Store } from './store.js';

/** A store that lasts as long as the process, for `simulate`. */
export function memoryStore(): Store {
  const entries = new Map<string, { data: Buffer; modifiedAt: number }>();
  return {
    location: 'memory',
    get: async (key) => entries.get(checkKey(key))?.data,
    async put(key, data) {
      entries.set(checkKey(key), { data: Buffer.from(data), modifiedAt: Date.now() });
    },
    async *list(folder) {
      const prefix = `${checkKey(folder)}/`;
      for (const [key, { data, modifiedAt }] of entries) {
        if (key.startsWith(prefix)) yield { key, bytes: data.length, modifiedAt };
      }
    },
    async delete(keys) {
      for (const key of keys) entries.delete(checkKey(key));
    },
  };
}
