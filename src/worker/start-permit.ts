import { setTimeout as sleep } from 'node:timers/promises';
import { serverNow } from '../base/clock.js';
import { HEARTBEAT_TIMEOUT_MS } from '../protocol/work.js';
import { steadyNow } from '../task-runtime/child/messages.js';

/** What is left of the heartbeat timeout allows for clocks that differ. */
const PERMIT_MS = HEARTBEAT_TIMEOUT_MS - 2000;
const RETRY_MS = 500;

/**
 * Until when Temporal cannot have given an activity's work to another worker. User code begins only within it, so that
 * a worker that was frozen or cut off does not start what has since been done elsewhere.
 */
export class StartPermit {
  /** On the steady clock. */
  until: number;

  /** `scheduledAt` is by Temporal's clock. `confirm` rejects unless Temporal has taken a heartbeat. */
  constructor(
    scheduledAt: number,
    private readonly confirm: () => Promise<void>,
  ) {
    this.until = steadyNow() + PERMIT_MS - Math.max(0, serverNow() - scheduledAt);
  }

  /** Tries once. If the activity is gone, the work is soon rejoined or stopped. */
  async renew(): Promise<void> {
    const askedAt = steadyNow();
    try {
      await this.confirm();
      this.until = askedAt + PERMIT_MS;
    } catch {
      await sleep(RETRY_MS);
    }
  }
}
