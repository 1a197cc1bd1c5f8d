import { Context } from '@temporalio/activity';
import { ApplicationFailure, ApplicationFailureCategory, CancelledFailure } from '@temporalio/common';
import { FORMAT, fromInput } from '../src/protocol/release.js';
import type { Json } from '../src/base/json.js';
import type { TaskError } from '../src/protocol/report.js';
import { WORK_FAILURES, type AttemptResult, type WorkRequest } from '../src/protocol/work.js';

export const HEARTBEAT_EVERY_MS = 1000;

/** How Temporal gave a request to this worker. `signal` aborts when the work must stop. */
export interface Assignment {
  signal: AbortSignal;
  taskQueue: string;
  /** By Temporal's clock. */
  scheduledAt: number;
  taskToken: Uint8Array;
}

/** How a request ends once the worker has done all that it can. `stopped` is by its signal. */
export type WorkEnding =
  | { type: 'done'; result?: unknown }
  | { type: 'failed' | 'threw'; error: TaskError }
  | { type: 'unknown' | 'lost'; message: string }
  | { type: 'stopped' };

/** A request that the worker has taken on. Only an attempt has `progress`. */
export interface StartedWork {
  ending: Promise<WorkEnding>;
  progress?: { heartbeat(): AttemptResult; result(): AttemptResult };
}

export type StartWork = (request: WorkRequest, assignment: Assignment) => StartedWork;

/** None of these is trouble in the worker, and the SDK logs no warning for a benign failure. */
function failure(type: string, { message, stack }: Omit<TaskError, 'name'>, ...details: [AttemptResult, Json?]) {
  const category = ApplicationFailureCategory.BENIGN;
  return Object.assign(ApplicationFailure.create({ type, message, details, category }), {
    stack: stack ?? '',
  });
}

/** Frozen code finishes its callbacks and checks of params. Its tasks wait until their run has been handed over. */
function requestIn(input: unknown[]): WorkRequest {
  const { release, args } = fromInput(input);
  const [request] = args as [WorkRequest];
  if (release === FORMAT || (release < FORMAT && ['callback', 'params'].includes(request.type))) return request;
  const message = `This work comes from release ${release} of tempodag, and this worker runs release ${FORMAT}.`;
  throw failure(WORK_FAILURES.unknownTask, { message }, { outcomes: [] });
}

/** Throws what the workflow expects for anything but a result. */
function resultOf(ending: WorkEnding, detail: AttemptResult, cancelled: boolean): unknown {
  switch (ending.type) {
    case 'done':
      return ending.result;
    case 'failed':
      throw failure(WORK_FAILURES.failed, ending.error, detail);
    case 'threw':
      throw failure(ending.error.name, ending.error, detail, ending.error.details);
    case 'unknown':
      throw failure(WORK_FAILURES.unknownTask, ending, detail);
    case 'lost':
      throw failure(WORK_FAILURES.lost, ending, detail);
    case 'stopped':
      if (cancelled) throw new CancelledFailure('The task was cancelled.', [detail]);
      throw failure(WORK_FAILURES.draining, { message: 'The worker is shutting down.' }, detail);
  }
}

/** The activity that stands for all user code. It heartbeats for the child process that runs it. */
export class WorkActivity {
  private readonly inFlight = new Map<AbortController, Promise<unknown>>();
  private handingBack = false;

  constructor(private readonly start: StartWork) {}

  readonly run = async (...input: unknown[]): Promise<unknown> => {
    const request = requestIn(input);
    const context = Context.current();
    const { cancellationSignal } = context;
    const controller = new AbortController();
    // Temporal cancels for a cancelled run, and also when it no longer knows the activity.
    cancellationSignal.addEventListener('abort', () => controller.abort());
    if (this.handingBack || cancellationSignal.aborted) controller.abort();

    const { currentAttemptScheduledTimestampMs: scheduledAt, taskQueue, taskToken } = context.info;
    const { ending, progress } = this.start(request, { signal: controller.signal, taskQueue, scheduledAt, taskToken });
    const heartbeats = setInterval(() => context.heartbeat(progress?.heartbeat()), HEARTBEAT_EVERY_MS);
    this.inFlight.set(controller, ending);
    try {
      return resultOf(await ending, progress?.result() ?? { outcomes: [] }, cancellationSignal.aborted);
    } finally {
      clearInterval(heartbeats);
      this.inFlight.delete(controller);
    }
  };

  /** Stops all work, now and to come, for another worker to do. Resolves once none of it runs any more. */
  async handBack(): Promise<void> {
    this.handingBack = true;
    for (const controller of this.inFlight.keys()) controller.abort();
    await Promise.allSettled(this.inFlight.values());
  }
}
