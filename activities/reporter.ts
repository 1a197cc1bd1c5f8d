import { setTimeout as sleep } from 'node:timers/promises';
import {
  ActivityCancelledError,
  ActivityNotFoundError,
  ActivityPausedError,
  ActivityResetError,
  type Client,
} from '@temporalio/client';
import { type ActivitySerializationContext, ApplicationFailure, CancelledFailure } from '@temporalio/common';
import { type JobRef, type Rejoined, RETRY_MS } from './rejoin.js';
import type { AttemptResult } from '../src/protocol/work.js';
import { rejoinId } from '../src/protocol/rejoin.js';

/** Temporal Cloud bills each heartbeat, so a long task sends fewer. A cancel then takes as long to reach it. */
const HEARTBEAT_MS = { first: 1000, later: 4000, laterAfter: 60_000 };
/** A server that takes heartbeats, and refuses a result this often, will never take it. */
const MOST_REFUSALS = 3;

/** Who told the work to stop: Temporal, for the activity that now stands for it, or its run, with a `rejoin`. */
export type StoppedBy = 'temporal' | 'run';

export interface Clients {
  temporal: Client;
  /** On the worker's own connection. It is cheaper, but may take ten seconds to find that the server is back. */
  native: Client;
}

export interface Reported {
  /** Settles when the work has ended. */
  ending: Promise<unknown>;
  heartbeat(): unknown;
  /** Its heartbeats carry the results of its items. */
  isBatch: boolean;
  /** Once it has ended, gives its result or throws its failure. */
  result(stoppedBy?: StoppedBy): Promise<unknown>;
  /** For an error of the worker's own. It carries what heartbeats have recorded, which would otherwise be done again. */
  failure(error: Error): Error;
  stop(): void;
  /** `isExpected`: its run already knows that this worker has kept it. */
  rejoin(isExpected: boolean): Promise<Rejoined | undefined>;
  /** As in `Line`. `kept` ends the line's activity while its last task goes on. */
  line?: { closed: Promise<boolean>; close(): void; kept(): AttemptResult };
}

/**
 * Heartbeats for one piece of work, and holds its result until Temporal has taken it. The SDK would do both, but tells
 * an activity of no failure of either, and drops a result after ten seconds with no server.
 */
export class Reporter {
  /** Resolves once a task that has outlasted its line has an activity of its own. */
  leftLine = Promise.resolve();
  private stoppedBy?: StoppedBy;
  private timer?: NodeJS.Timeout;
  /** A search for a new activity, which gives false if there will be none. */
  private rejoining?: Promise<boolean>;
  private hasEnded = false;
  private isDone = false;
  /** A heartbeat has found the server away, or the activity gone. */
  private hadTrouble = false;
  private onTrouble?: () => void;
  private readonly firstToken: Uint8Array;
  private readonly beganAt = performance.now();

  constructor(
    private readonly clients: Clients,
    private taskToken: Uint8Array,
    private readonly ref: JobRef,
    private readonly work: Reported,
    private readonly closed: AbortSignal,
  ) {
    this.firstToken = taskToken;
  }

  /** Resolves once the work has ended, and Temporal has its result or has no use for it. */
  async report(): Promise<void> {
    this.timer = setTimeout(this.keepAlive, HEARTBEAT_MS.first);
    const ended = Promise.allSettled([this.work.ending]).then(() => (this.hasEnded = true));
    if (await this.work.line?.closed) {
      const left = this.leaveLine(this.work.line!.kept());
      this.leftLine = left.then(() => this.rejoining).then(() => {});
      await left;
    }
    await ended;
    if (!(await this.deliverQuickly())) await this.deliver();
    this.isDone = true;
    clearTimeout(this.timer);
  }

  /** Rejects unless Temporal has taken it, and the work may go on. */
  async heartbeat(): Promise<void> {
    const { taskToken } = this;
    try {
      await this.clients.temporal.activity.heartbeat(taskToken, this.work.heartbeat(), this.options);
    } catch (error) {
      if (taskToken !== this.taskToken) throw error;
      const line = taskToken === this.firstToken ? this.work.line : undefined;
      // Whether the task must also stop, its run then says with the `rejoin`.
      if (error instanceof ActivityCancelledError && line) line.close();
      else if (isToldToStop(error)) this.stop(error);
      // Once it has ended, the cause may be that its result has just arrived.
      if (error instanceof ActivityNotFoundError && !this.hasEnded) this.rejoining ??= this.rejoin();
      if (!isToldToStop(error)) {
        this.hadTrouble = true;
        this.onTrouble?.();
      }
      throw error;
    }
  }

  /** A token does not tell the codec whose payload it is, and one that it moves to the store must go with its run. */
  private get options(): { serializationContext: ActivitySerializationContext } {
    const { workflowId, job } = this.ref;
    const activityId = this.taskToken === this.firstToken ? String(job) : rejoinId(job);
    const { namespace } = this.clients.temporal.options;
    return { serializationContext: { type: 'activity', namespace, workflowId, activityId, isLocal: false } };
  }

  private stop(error: unknown): void {
    if (error instanceof ActivityCancelledError) this.stoppedBy = 'temporal';
    this.work.stop();
  }

  /** Trades a line's activity for one of its last task alone. Failing that, the result goes to the line's. */
  private async leaveLine(kept: AttemptResult): Promise<void> {
    const isInLine = () => this.taskToken === this.firstToken && !this.rejoining;
    while (isInLine() && !this.closed.aborted) {
      const answer = await this.clients.temporal.activity.complete(this.firstToken, kept, this.options).then(
        () => 'taken',
        (error: unknown) => (error instanceof ActivityNotFoundError ? 'gone' : undefined),
      );
      if (answer && isInLine()) this.rejoining = this.rejoin(answer === 'taken');
      if (answer ?? this.hasEnded) return;
      await sleep(RETRY_MS);
    }
  }

  private readonly keepAlive = async (): Promise<void> => {
    if (this.closed.aborted || (await this.rejoining) === false) return;
    const isLong = !this.work.isBatch && performance.now() - this.beganAt > HEARTBEAT_MS.laterAfter;
    const pause = (await this.isInTouch()) ? HEARTBEAT_MS[isLong ? 'later' : 'first'] : RETRY_MS;
    if (!this.isDone) this.timer = setTimeout(this.keepAlive, pause);
  };

  private isInTouch(): Promise<boolean> {
    return this.heartbeat().then(() => true, isToldToStop);
  }

  private async rejoin(isExpected = false): Promise<boolean> {
    this.work.line?.close();
    const rejoined = await this.work.rejoin(isExpected);
    if (!rejoined || rejoined.stop) this.work.stop();
    if (!rejoined) return false;
    this.taskToken = rejoined.taskToken;
    this.stoppedBy = rejoined.stop ? 'run' : undefined;
    this.rejoining = undefined;
    return true;
  }

  /** False at any sign of trouble. Temporal takes one result for an activity, so this call may still get there. */
  private deliverQuickly(): Promise<boolean> | false {
    if (this.hadTrouble || this.rejoining || this.closed.aborted) return false;
    return new Promise((resolve) => {
      // The activity may be gone because of this very call, whose answer is then about to come.
      this.onTrouble = () => void setTimeout(resolve, RETRY_MS, false);
      this.send(this.clients.native).then(
        () => resolve(true),
        () => resolve(false),
      );
    });
  }

  private async deliver(): Promise<void> {
    let refusals = 0;
    let cause: unknown;
    while (!this.closed.aborted && refusals <= MOST_REFUSALS && (await this.rejoining) !== false) {
      try {
        return await (refusals < MOST_REFUSALS ? this.send(this.clients.temporal) : this.fail(cause));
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

  private send({ activity }: Client): Promise<void> {
    return this.work.result(this.stoppedBy).then(
      (result) => activity.complete(this.taskToken, result, this.options),
      (error: unknown) =>
        error instanceof CancelledFailure
          ? activity.reportCancellation(this.taskToken, error.details[0], this.options)
          : error instanceof ApplicationFailure
            ? activity.fail(this.taskToken, error, this.options)
            : this.fail(error),
    );
  }

  private fail(cause: unknown): Promise<void> {
    const error = cause instanceof Error ? cause : new Error(String(cause));
    return this.clients.temporal.activity.fail(this.taskToken, this.work.failure(error), this.options);
  }
}

const isToldToStop = (error: unknown): boolean =>
  [ActivityCancelledError, ActivityPausedError, ActivityResetError].some((type) => error instanceof type);
