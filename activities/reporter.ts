import { setTimeout as sleep } from 'node:timers/promises';
import {
  ActivityCancelledError,
  ActivityNotFoundError,
  ActivityPausedError,
  ActivityResetError,
  type Client,
} from '@temporalio/client';
import { CancelledFailure } from '@temporalio/common';
import { type Rejoined, RETRY_MS } from './rejoin.js';

const HEARTBEAT_EVERY_MS = 1000;
/** A server that takes heartbeats, and refuses a result this often, will never take it. */
const MOST_REFUSALS = 3;

/** Who told the work to stop: Temporal, for the activity that now stands for it, or its run, with a `rejoin`. */
export type StoppedBy = 'temporal' | 'run';

export interface Reported {
  /** Settles when the work has ended. */
  ending: Promise<unknown>;
  heartbeat(): unknown;
  /** Once it has ended, gives its result or throws its failure. */
  result(stoppedBy?: StoppedBy): Promise<unknown>;
  stop(): void;
  rejoin(): Promise<Rejoined | undefined>;
}

/**
 * Heartbeats for one piece of work, and holds its result until Temporal has taken it. The SDK would do both, but tells
 * an activity of no failure of either, and drops a result after ten seconds with no server.
 */
export class Reporter {
  private stoppedBy?: StoppedBy;
  private timer?: NodeJS.Timeout;
  /** A search for a new activity, which gives false if there will be none. */
  private rejoining?: Promise<boolean>;
  private hasEnded = false;
  private isDone = false;

  constructor(
    private readonly temporal: Client,
    private taskToken: Uint8Array,
    private readonly work: Reported,
    private readonly closed: AbortSignal,
  ) {}

  /** Resolves once the work has ended, and Temporal has its result or has no use for it. */
  async report(): Promise<void> {
    this.timer = setTimeout(this.keepAlive, HEARTBEAT_EVERY_MS);
    await Promise.allSettled([this.work.ending]);
    this.hasEnded = true;
    await this.deliver();
    this.isDone = true;
    clearTimeout(this.timer);
  }

  /** Rejects unless Temporal has taken it, and the work may go on. */
  async heartbeat(): Promise<void> {
    const { taskToken } = this;
    try {
      await this.temporal.activity.heartbeat(taskToken, this.work.heartbeat());
    } catch (error) {
      if (taskToken !== this.taskToken) throw error;
      if (error instanceof ActivityCancelledError) this.stoppedBy = 'temporal';
      if (isToldToStop(error)) this.work.stop();
      // Once it has ended, the cause may be that its result has just arrived.
      if (error instanceof ActivityNotFoundError && !this.hasEnded) this.rejoining ??= this.rejoin();
      throw error;
    }
  }

  private readonly keepAlive = async (): Promise<void> => {
    if (this.closed.aborted || (await this.rejoining) === false) return;
    const pause = (await this.isInTouch()) ? HEARTBEAT_EVERY_MS : RETRY_MS;
    if (!this.isDone) this.timer = setTimeout(this.keepAlive, pause);
  };

  private isInTouch(): Promise<boolean> {
    return this.heartbeat().then(() => true, isToldToStop);
  }

  private async rejoin(): Promise<boolean> {
    const rejoined = await this.work.rejoin();
    if (!rejoined || rejoined.stop) this.work.stop();
    if (!rejoined) return false;
    this.taskToken = rejoined.taskToken;
    this.stoppedBy = rejoined.stop ? 'run' : undefined;
    this.rejoining = undefined;
    return true;
  }

  private async deliver(): Promise<void> {
    let refusals = 0;
    let cause: unknown;
    while (!this.closed.aborted && refusals <= MOST_REFUSALS && (await this.rejoining) !== false) {
      try {
        return await (refusals < MOST_REFUSALS ? this.send() : this.temporal.activity.fail(this.taskToken, cause));
      } catch (error) {
        if (error instanceof ActivityNotFoundError) {
          this.rejoining ??= this.rejoin();
          continue;
        }
        cause = error;
        refusals = (await this.isInTouch()) ? refusals + 1 : 0;
        await sleep(RETRY_MS);
      }
    }
  }

  private send(): Promise<void> {
    const { activity } = this.temporal;
    return this.work.result(this.stoppedBy).then(
      (result) => activity.complete(this.taskToken, result),
      (error: unknown) =>
        error instanceof CancelledFailure
          ? activity.reportCancellation(this.taskToken, error.details[0])
          : activity.fail(this.taskToken, error),
    );
  }
}

const isToldToStop = (error: unknown): boolean =>
  [ActivityCancelledError, ActivityPausedError, ActivityResetError].some((type) => error instanceof type);
