const AT_ONCE = 16;

/** Like `Promise.all` over `map`, but easy on the server. */
export async function inBatches<T, R>(items: T[], call: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let first = 0; first < items.length; first += AT_ONCE) {
    results.push(...(await Promise.all(items.slice(first, first + AT_ONCE).map(call))));
  }
  return results;
}
