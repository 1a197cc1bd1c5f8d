import pMap from 'p-map';

/** Like `Promise.all` over `map`, but easy on the server. */
export const mapCalls = <T, R>(items: T[], call: (item: T) => Promise<R>): Promise<R[]> =>
  pMap(items, call, { concurrency: 16 });
