// Spells idempotency keys. Services keep them, so the spelling for a given task or item must never change.
import { createHash } from 'node:crypto';
import type { Json } from '../base/json.js';
import { identifier, type Identifier, type Basis, type Identity } from '../protocol/identity.js';
import type { AttemptRequest, InstanceRequest } from '../protocol/work.js';
import type { Store } from '../store/store.js';
import { resolveInput } from '../store/values.js';
import { FinalRejection } from './rejection.js';
import type { Value } from '../protocol/value.js';
import { idOfRun } from '../protocol/run.js';

const CACHED_MAPS = 16;

const FIX = "as in each(list, { key: 'id' })";
const LACKS = {
  plain_element: `its element is not a string or a number. Give the map, or the first of its chain, a \`key\`, ${FIX}.`,
  key: `its \`key\` cannot be read while an item of the source has no output. Put \`key\` on the first map of the chain.`,
  earlier_list:
    'an older tempodag gave keys by position in a list that this run no longer has. ' +
    `Check what was already done, then give the map a \`key\`, ${FIX}.`,
};

/** Short, and safe in a header. No two elements share a spelling: the string "1" is `1`, and the number `=1`. */
function spellElement(element: string | number): string {
  if (typeof element === 'number') return `=${element}`;
  if (/^[\w.@-]{1,64}$/.test(element)) return element;
  return `~${createHash('sha256').update(JSON.stringify(element)).digest('hex').slice(0, 32)}`;
}

/** Keys and positions are in square brackets, so an element in round ones cannot be taken for either. */
function spell(identity: Identity): string {
  if ('position' in identity) return `[${identity.position}]`;
  if ('lacking' in identity) {
    throw new FinalRejection(`This item has no idempotencyKey: ${LACKS[identity.lacking]}`, { name: 'MappingError' });
  }
  const { elements, repeat } = identity;
  return `(${elements.map(spellElement).join()}${repeat > 0 ? `:${repeat + 1}` : ''})`;
}

/** Least recently used first. A reference holds its content's hash, so none goes stale. */
const identifiers = new Map<string, Identifier>();

async function identifierOf(store: Store, basis: Basis): Promise<Identifier> {
  const read = (values: Value[]) => resolveInput(store, { list: values }) as Promise<Json[][]>;
  const id = JSON.stringify(basis);
  const { lists, positioned, keyed } = basis;
  const found =
    identifiers.get(id) ??
    identifier({ lists: await read(lists), positioned: positioned && (await read(positioned)), keyed });
  identifiers.delete(id);
  identifiers.set(id, found);
  if (identifiers.size > CACHED_MAPS) identifiers.delete(identifiers.keys().next().value!);
  return found;
}

/** Makes the function that gives an instance's key. Only that can throw, so a task that uses no key needs none. */
export async function keyMaker({ run, taskId, basis }: AttemptRequest, store: Store) {
  const ofTask = `${idOfRun(run)}/${taskId}`;
  const unreadable = (error: unknown) => () => {
    throw error;
  };
  const identify = basis && (await identifierOf(store, basis).catch(unreadable));

  return ({ item }: InstanceRequest): string => {
    if (!item) return ofTask;
    const identity = identify?.(item) ?? item.identity;
    return ofTask + (identity ? spell(identity) : `[${item.key}]`);
  };
}
