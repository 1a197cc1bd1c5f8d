/** More cycles than this in one graph mostly repeat each other, and each can be as long as the graph. */
const MOST_CYCLES = 10;

/**
 * Orders the nodes `0..n-1` with parents first, and otherwise as given. A cycle is listed from parent to child and
 * ends where it began. It takes O(V+E), with its own stack, so that a chain of any length fits.
 */
export function sortParentsFirst(parents: readonly (readonly number[])[]): { order: number[]; cycles: number[][] } {
  const order: number[] = [];
  const cycles: number[][] = [];
  const visitedParents = new Int32Array(parents.length);
  const state = new Array<'new' | 'open' | 'done'>(parents.length).fill('new');
  for (let root = 0; root < parents.length; root++) {
    const path = state[root] === 'new' ? [root] : [];
    while (path.length > 0) {
      const node = path.at(-1)!;
      state[node] = 'open';
      const parent = parents[node]![visitedParents[node]!++];
      if (parent === undefined) {
        state[node] = 'done';
        order.push(path.pop()!);
      } else if (state[parent] === 'new') path.push(parent);
      else if (state[parent] === 'open' && cycles.length < MOST_CYCLES) {
        cycles.push([parent, ...path.slice(path.lastIndexOf(parent)).reverse()]);
      }
    }
  }
  return { order, cycles };
}

export function formatCycle(names: string[]): string {
  const shown = names.length > 24 ? [...names.slice(0, 12), `(${names.length - 24} more)`, ...names.slice(-12)] : names;
  return shown.join(' -> ');
}
