import type { Each } from './handles.js';

/** Names every element of `list` by the source's `key`. Throws if a name is missing, or is given twice. */
export function keysOf(each: Each, list: readonly unknown[]): string[] {
  const { key } = each.options;
  const positions = new Map<string, number>();
  for (const [index, item] of list.entries()) {
    const found: unknown =
      typeof key === 'function' ? key(item as never, index) : key === undefined ? index : Object(item)[key];
    if ((typeof found !== 'string' && typeof found !== 'number') || found === '') {
      const shown = JSON.stringify(found) ?? typeof found;
      throw new Error(`The key of item ${index} is ${shown}, where a number or a string with text in it is needed.`);
    }
    const name = String(found);
    if (positions.has(name)) throw new Error(`Items ${positions.get(name)} and ${index} have the same key, "${name}".`);
    positions.set(name, index);
  }
  return [...positions.keys()];
}
