import type { Client } from '@temporalio/client';

/** The activities through which our workflows call Temporal. They run no user code. */
export function systemActivities(temporal: Client) {
  void temporal;
  return {};
}

export type SystemActivities = ReturnType<typeof systemActivities>;
