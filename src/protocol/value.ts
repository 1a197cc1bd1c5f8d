import type { Json } from '../base/json.js';

/** An output. `{}` is a task that returned nothing. */
export type Value = { json?: Json } | StoredValue;

export interface StoredValue {
  /** The key of a JSON document in the store. */
  ref: string;
  /** Array positions to follow inside that document. */
  path?: number[];
  bytes: number;
  /** Set if the value is an array, so that it can be mapped over without being read. */
  length?: number;
}

/** `list` gathers the outputs of several tasks or items. */
export type Input = Value | { list: Input[] };
