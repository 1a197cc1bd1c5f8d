import type { Json } from '../base/json.js';
import { digest, workflowFolder } from './keys.js';
import { getRequired } from './required.js';
import type { Store } from './store.js';
import type { StoredValue, Input } from '../protocol/value.js';

/** How much JSON text stays parsed in memory, beside the document read last. */
const CACHE_BYTES = 32 * 1024 * 1024;
const CACHE_ENTRIES = 2000;

/** Parsed documents, least recently used first. A key holds its content's hash, so none goes stale. */
class DocumentCache {
  private readonly documents = new Map<string, { json: Promise<Json>; bytes: number }>();
  private bytes = 0;

  constructor(private readonly store: Store) {}

  get(key: string): Promise<Json> {
    const document = this.documents.get(key) ?? this.load(key);
    this.documents.delete(key);
    this.documents.set(key, document);
    return document.json;
  }

  private load(key: string) {
    const json = getRequired(this.store, key).then((data) => {
      this.makeRoom(key);
      document.bytes = data.length;
      this.bytes += data.length;
      return JSON.parse(data.toString()) as Json;
    });
    json.catch(() => this.documents.delete(key));
    const document = { json, bytes: 0 };
    return document;
  }

  private makeRoom(spared: string): void {
    for (const [key, { bytes }] of this.documents) {
      if (this.bytes <= CACHE_BYTES && this.documents.size <= CACHE_ENTRIES) return;
      // One that is still being read has no size yet.
      if (key === spared || bytes === 0) continue;
      this.documents.delete(key);
      this.bytes -= bytes;
    }
  }
}

const caches = new WeakMap<Store, DocumentCache>();

async function readStored(store: Store, { ref, path = [] }: StoredValue): Promise<Json | undefined> {
  if (!caches.has(store)) caches.set(store, new DocumentCache(store));
  const document = await caches.get(store)!.get(ref);
  return path.reduce<Json | undefined>((json, index) => (json as Json[] | undefined)?.[index], document);
}

const copy = (json: Json | undefined) => (typeof json === 'object' && json ? structuredClone(json) : json);

/** The value that an input stands for. It is the caller's own copy. In a list, a missing output is `undefined`. */
export async function resolveInput(store: Store, input: Input): Promise<Json | undefined> {
  if ('ref' in input) return copy(await readStored(store, input));
  if (!('list' in input)) return copy(input.json);
  const values: (Json | undefined)[] = [];
  for (const element of input.list) values.push(await resolveInput(store, element));
  return values as Json[];
}

/** Saves JSON text that a run produced, and gives its key. */
export async function saveDocument(store: Store, runId: string, text: string): Promise<string> {
  const key = `${workflowFolder(runId, 'outputs')}/${digest(text)}.json`;
  await store.put(key, text, { durable: true });
  return key;
}
