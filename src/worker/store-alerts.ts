// A run or keeper whose payloads the store does not take, or give back, can do nothing, so its worker speaks for it.
import { type Client, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { serverNow } from '../base/clock.js';
import { HOUR } from '../timetable/units.js';
import { alertOfStore } from '../temporal/store-alert.js';

/** A failure counts once it has lasted this long. */
const LASTING_MS = 5000;
/** Temporal tries a failing workflow task more often than this. */
const FORGOTTEN_MS = 15 * 60_000;

/** Gives what to call at each failure. Nothing of it needs the store. */
export function storeAlerts(temporal: Client, notify: (message: string) => void) {
  const failing = new Map<string, { since: number; lastAt: number; toldAt?: number }>();
  return (workflowId: string, error: Error): void => {
    const now = serverNow();
    for (const [id, { lastAt }] of failing) if (now - lastAt > FORGOTTEN_MS) failing.delete(id);
    const failure = failing.get(workflowId) ?? { since: now, lastAt: now };
    failing.set(workflowId, Object.assign(failure, { lastAt: now }));
    if (now - failure.since < LASTING_MS || now - (failure.toldAt ?? 0) < HOUR) return;
    failure.toldAt = now;
    alertOfStore(temporal, workflowId, error.message).catch((cause: unknown) => {
      if (cause instanceof WorkflowExecutionAlreadyStartedError) return;
      failure.toldAt = undefined;
      notify(`Could not alert that ${workflowId} waits for the store: ${String(cause)}`);
    });
  };
}
