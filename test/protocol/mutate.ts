import type { Random } from '../testing/system/random.js';

const NUMBERS = [0, 1, -1, 0.5, 7, 1e15, -1e15, 8.64e15, 1e300];
const TEXTS = ['', 'x', '__proto__', 'constructor', '\ud83d', 'x['.repeat(300), 'Mars/Olympus', '0 0 30 2 *'];
const ODD = [undefined, null, true, false, [], [null], {}, { type: 'unknown' }, ...NUMBERS, ...TEXTS];

/** A copy in which one part is missing or replaced. Half the time its type stays, so that it gets further in. */
export function mutate(random: Random, value: unknown): unknown {
  const keys = typeof value === 'object' && value ? Object.keys(value) : [];
  if (keys.length === 0 || random.chance(0.1)) {
    const alike = ODD.filter((odd) => typeof odd === typeof value);
    return structuredClone(random.pick(random.chance(0.5) ? alike : ODD));
  }
  const copy = structuredClone(value);
  // Large parts have more that can be wrong.
  const [key] = [random.pick(keys), random.pick(keys)].sort((a, b) => sizeOf(copy[b]) - sizeOf(copy[a]));
  copy[key] = mutate(random, copy[key]);
  return JSON.parse(JSON.stringify(copy));
}

const sizeOf = (value: unknown) => (typeof value === 'object' ? 1 : 0);
