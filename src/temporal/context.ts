import type { Client } from '@temporalio/client';
import type { NamespaceStore } from '../store/namespace-store.js';

/** What every operation works with. */
export interface ClientContext {
  temporal: Client;
  store: NamespaceStore;
  address: string;
  namespace: string;
  project: string;
}
