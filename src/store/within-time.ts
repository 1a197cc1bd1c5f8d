import { TempodagError } from '../base/errors.js';
import type { Store } from './store.js';

/** For a caller that has more to do than wait for a store that does not answer. The call itself goes on. */
export function withinTime<T>({ location }: Store, ms: number, call: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const message = `Cannot use the store at ${location}: it gave no answer in ${ms / 1000} seconds.`;
    const timer = setTimeout(() => reject(new TempodagError('unreachable', message)), ms);
    void call.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
