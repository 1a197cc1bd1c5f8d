import type { Client } from '@temporalio/client';
import { inspectionActivities } from './inspection.js';
import { messageActivities } from './messages.js';
import { passActivities } from './passes.js';
import { poolActivities } from './pools.js';

/** The activities through which our workflows call Temporal. They run no user code. */
export function systemActivities(temporal: Client) {
  return {
    ...inspectionActivities(temporal),
    ...messageActivities(temporal),
    ...passActivities(temporal),
    ...poolActivities(temporal),
  };
}

export type SystemActivities = ReturnType<typeof systemActivities>;
