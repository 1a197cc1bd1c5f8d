/** Where logs, large outputs and large payloads live. Keys come from `keys.ts`. */
export interface Store {
  /** A folder or URL, for messages and for opening the same store in another process. */
  readonly location: string;
  readonly isBilledByRequest?: boolean;
  /** Undefined if there is no such entry. */
  get(key: string): Promise<Buffer | undefined>;
  /** Readers see the old entry or the new one, never a part. What Temporal will refer to must be `durable`. */
  put(key: string, data: Uint8Array | string, options?: { durable?: boolean }): Promise<void>;
  /** Every entry below a folder of keys, in no particular order. */
  list(folder: string): AsyncIterable<StoreEntry>;
  /** A key with no entry is passed over. */
  delete(keys: string[]): Promise<void>;
}

export interface StoreEntry {
  key: string;
  bytes: number;
  modifiedAt: number;
}
