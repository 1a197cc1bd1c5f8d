// What a run decides about a job whose activity has timed out, and which its worker may have kept.
import { HEARTBEAT_TIMEOUT_MS } from '../../protocol/work.js';
import type { Settlement } from './driver.js';

/** With the heartbeat timeout, `usual` is how long a dead worker's task waits. It must leave time to start within 15 s. */
const WAIT_MS = { usual: 2000, afterOutage: 10_000 };
/** A run that hears of a timeout later than this was itself held up, and so may the worker be. */
export const LATE_MS = 2000;

/** How long to wait for a worker to say that it has kept the job. `heardAt` is the last heartbeat, if there was one. */
export function waitForKept(heardAt: number | undefined, now: number): number {
  const isLate = heardAt !== undefined && now - heardAt > HEARTBEAT_TIMEOUT_MS + LATE_MS;
  return isLate ? WAIT_MS.afterOutage : WAIT_MS.usual;
}

const outcomesIn = ({ result }: Settlement): number => (result && 'outcomes' in result ? result.outcomes.length : -1);

/** How a job stands after one more of its activities. What an earlier one reported still counts. */
export function afterRejoin(earlier: Settlement, later: Settlement): Settlement {
  if (later.stopped === 'unheard') return earlier;
  return outcomesIn(earlier) > outcomesIn(later) ? { ...later, result: earlier.result } : later;
}
