import type { Client } from '@temporalio/client';
import type { Store } from '../store/store.js';

/** What every operation works with. */
export interface ClientContext {
  temporal: Client;
  store: Store;
  address: string;
  namespace: string;
  project: string;
}
