// What an item's `idempotencyKey` follows when its position is all that names it.
import { canonical, type Json } from '../base/json.js';
import type { Value } from './value.js';

/** A list that a map, or the first map of its chain, got its items from. `origin` tells one list from another. */
export interface ItemList {
  origin: string;
  value: Value;
}

/** In a run that began under format 1, a task whose keys were positions in these lists. They are absent if lost. */
export interface Positioned {
  task: string;
  lists?: ItemList[];
}

type Plain = string | number;
export const isPlain = (element: unknown): element is Plain =>
  typeof element === 'string' || typeof element === 'number';

const textAt = (lists: Json[][], index: number): string =>
  lists.map((list) => (isPlain(list[index]) ? JSON.stringify(list[index]) : canonical(list[index]))).join();

/** Where each element is, in order. */
function positionsIn(lists: Json[][]): Map<string, number[]> {
  const positions = new Map<string, number[]>();
  for (let index = 0; index < (lists[0]?.length ?? 0); index++) {
    const text = textAt(lists, index);
    if (!positions.get(text)?.push(index)) positions.set(text, [index]);
  }
  return positions;
}

/** For each item that is equal to earlier ones, how many those are. */
function repeatsIn(lists: Json[][]): Map<number, number> {
  const repeats = new Map<number, number>();
  const counts = new Map<string, number>();
  for (let index = 0; index < (lists[0]?.length ?? 0); index++) {
    const text = textAt(lists, index);
    const count = counts.get(text) ?? 0;
    if (count > 0) repeats.set(index, count);
    counts.set(text, count + 1);
  }
  return repeats;
}

export type Identifier = (item: { index: number; key: string }) => Identity;

/** Its first call searches the lists, and the rest take no time. */
export function identifier({ lists: given, positioned, keyed }: Basis<Json[]>): Identifier {
  // Other elements count only where they had positions, and a list of them can be large.
  const lists = positioned ? given : given.map((list) => list.map((element) => (isPlain(element) ? element : null)));
  let repeats: Map<number, number> | undefined;
  let earlier: Map<string, number[]> | undefined;

  return ({ index, key }) => {
    const repeat = (repeats ??= repeatsIn(lists)).get(index) ?? 0;
    const position = positioned && (earlier ??= positionsIn(positioned)).get(textAt(lists, index))?.[repeat];
    if (position !== undefined) return { position };
    if (keyed) return { elements: [key], repeat: 0 };
    const elements = lists.map((list) => list[index]);
    return elements.every(isPlain) ? { elements, repeat } : { lacking: 'plain_element' };
  };
}

/** What gives a task's items their identities. Several lists are zipped. */
export interface Basis<List = Value> {
  lists: List[];
  /** The lists whose elements have their positions as keys. */
  positioned?: List[];
  /** The task has got a `key` since then. */
  keyed?: boolean;
}

/** What an item's idempotency key follows, or why it has none. */
export type Identity =
  /** `repeat` counts the equal items before it. */
  | { elements: (string | number)[]; repeat: number }
  | { position: number }
  | { lacking: 'plain_element' | 'key' | 'earlier_list' };
