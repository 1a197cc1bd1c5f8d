import type { LaneKind } from './driver.js';
import type { LiveRun } from './live-run.js';

/** What Temporal says of a workflow's history. */
export interface History {
  historyLength: number;
  historySize: number;
  continueAsNewSuggested: boolean;
}

/** Temporal terminates a workflow at 51,200 events or 50 MB. Both are weighed in events, at this many bytes each. */
const EVENT_BYTES = 900;
/** What a job in flight has yet to add. */
const JOB_EVENTS = 6;
const EXTERNAL_JOB_EVENTS = 36;
const WEIGHT = {
  /** A run of many instances is dear to carry over, so it waits for up to this much. */
  large: 16_000,
  /** From here, only sensors' checks start. */
  hard: 38_000,
  /** From here, nothing does. */
  last: 45_000,
};
const DRAIN_MS = 5000;
/** Past `large`, the pause between a sensor's checks starts at this, and doubles with each such gain in weight. */
const PACE = { firstMs: 30_000, weight: 3500 };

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
  private weight = 0;
  private makesCalls = false;

  constructor(private readonly run: LiveRun) {}

  review({ historyLength, historySize, continueAsNewSuggested }: History, now: number): void {
    const { run } = this;
    // Only callbacks are left, which add little.
    if (run.pass.outcome) {
      this.isDue = false;
      this.drainsUntil = undefined;
      return;
    }
    this.weight = Math.max(historyLength, historySize / EVENT_BYTES);
    const excess = this.weight - WEIGHT.large;
    this.isDue ||= excess >= 0 || (continueAsNewSuggested && historyLength >= instancesIn(run) / 2);
    if (!this.isDue) return;
    this.makesCalls ||= Object.values(run.pass.jobs).some(({ taskId }) => run.byId.get(taskId)?.spec.external);
    if (excess > 0) run.leastPause = Math.round(PACE.firstMs * 2 ** (excess / PACE.weight));
    if (this.drainsUntil !== undefined && now >= this.drainsUntil) {
      this.drainsUntil = undefined;
      this.nextDrainAt = this.weight * 1.25;
    }
    if (this.weight >= this.nextDrainAt) this.drainsUntil ??= now + DRAIN_MS;
  }

  accepts({ checks }: LaneKind): boolean {
    if (!this.isDue) return true;
    const committed = this.weight + this.run.active * (this.makesCalls ? EXTERNAL_JOB_EVENTS : JOB_EVENTS);
    return this.drainsUntil === undefined && committed < (checks ? WEIGHT.last : WEIGHT.hard);
  }
}

const instancesIn = (run: LiveRun): number =>
  run.nodes.reduce((sum, { record }) => sum + (record.items?.length ?? 1), 0);
