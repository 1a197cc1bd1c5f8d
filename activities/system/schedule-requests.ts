import { heartbeat } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { readRequests } from '../../src/temporal/schedule-requests.js';
import type { HistoryPosition } from '../../src/core/keeper/index.js';

export function scheduleRequestActivities(temporal: Client) {
  return {
    /** It heartbeats, since days with no worker leave a long history to read. */
    readScheduleRequests: ({ dagId, after }: { dagId: string; after: HistoryPosition }) =>
      readRequests(temporal, dagId, after, heartbeat),
  };
}
