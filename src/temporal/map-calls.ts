import pMap from 'p-map';

/** Like `Promise.all` over `map`, but easy on the server. */
export const mapCalls = <T, R>(items: T[], call: (item: T) => Promise<R>, atOnce = 16): Promise<R[]> =>
  pMap(items, call, { concurrency: atOnce });
