import type { Client } from '@temporalio/client';
import { poolActivities } from './pools.js';

/** The activities through which our workflows call Temporal. They run no user code. */
export function systemActivities(temporal: Client) {
  return { ...poolActivities(temporal) };
}

export type SystemActivities = ReturnType<typeof systemActivities>;
