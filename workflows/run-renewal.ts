import { workflowInfo } from '@temporalio/workflow';
import type { LaneKind, Run } from '../src/engine/index.js';

const MB = 1024 * 1024;
/** Temporal terminates a workflow at 51,200 events or 50 MB. */
const HISTORY = {
  /** A run of many instances is dear to carry over, so it waits for up to this much. */
  large: { events: 16_000, bytes: 16 * MB },
  /** From here, only sensors' checks start. */
  hard: { events: 30_000, bytes: 28 * MB },
  /** From here, nothing does. */
  last: { events: 42_000, bytes: 38 * MB },
};
const DRAIN_MS = 5000;
/** Past `large`, the pause between a sensor's checks starts at this, and doubles each time this many events pass. */
const PACE = { firstMs: 30_000, events: 4000 };

function isPast({ events, bytes }: { events: number; bytes: number }): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength >= events || historySize >= bytes;
}

/**
 * Decides when a run continues as new, which would abort whatever is in flight. Once Temporal suggests it, the run
 * holds new work back for a moment, now and then, in the hope of a quiet instant. Beside a long task none comes, so
 * sensors slow down, and near Temporal's limits the run waits for that task.
 */
export class Renewal {
  isDue = false;
  /** Until when new work is held back. */
  drainsUntil?: number;
  private nextDrainAt = 0;

  review(run: Run): void {
    const { continueAsNewSuggested, historyLength } = workflowInfo();
    const { outcome, halt } = run.pass;
    // A request to cancel does not carry over, and a run that is ending has little left to add.
    if (outcome || halt) return void (this.isDue = false);
    this.isDue ||= isPast(HISTORY.large) || (continueAsNewSuggested && historyLength >= instancesIn(run) / 2);
    if (!this.isDue) return;
    const excess = historyLength - HISTORY.large.events;
    if (excess > 0) run.leastPause = Math.round(PACE.firstMs * 2 ** (excess / PACE.events));
    if (this.drainsUntil !== undefined && Date.now() >= this.drainsUntil) {
      this.drainsUntil = undefined;
      this.nextDrainAt = historyLength * 1.25;
    }
    if (historyLength >= this.nextDrainAt) this.drainsUntil ??= Date.now() + DRAIN_MS;
  }

  accepts({ checks }: LaneKind): boolean {
    return !this.isDue || (this.drainsUntil === undefined && !isPast(checks ? HISTORY.last : HISTORY.hard));
  }
}

const instancesIn = (run: Run): number => run.nodes.reduce((sum, { record }) => sum + (record.items?.length ?? 1), 0);
