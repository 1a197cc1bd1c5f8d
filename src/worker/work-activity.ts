import { Context } from '@temporalio/activity';
import { ApplicationFailure, ApplicationFailureCategory, CancelledFailure } from '@temporalio/common';
import type { WorkResult } from '../../activities/work.js';
import { FORMAT, fromInput } from '../protocol/release.js';
import type { TaskError } from '../protocol/report.js';
import { WORK_FAILURES, type AttemptRequest, type AttemptResult, type WorkRequest } from '../protocol/work.js';
import type { NamespaceStore } from '../store/namespace-store.js';
import { AttemptProgress } from './attempt-progress.js';
import type { Dispatcher, Result, Tenure } from './dispatcher.js';
import { Lease } from './lease.js';
import { Slots } from './slots.js';

export const HEARTBEAT_EVERY_MS = 1000;

interface Options {
  dispatcher: Dispatcher;
  store: NamespaceStore;
  concurrency: number;
  notify(message: string): void;
  /** Unlike the SDK's heartbeat, it settles with Temporal's answer. */
  heartbeatNow(taskToken: Uint8Array, detail: unknown): Promise<void>;
  /** Told how long an attempt waited between being scheduled and getting a slot. */
  onQueueDelay(request: AttemptRequest, taskQueue: string, milliseconds: number): void;
}

/** None of these is trouble in the worker, and the SDK logs no warning for a benign failure. */
function failure(type: string, { message, stack }: Omit<TaskError, 'name'>, detail: AttemptResult) {
  const category = ApplicationFailureCategory.BENIGN;
  return Object.assign(ApplicationFailure.create({ type, message, details: [detail], category }), {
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

/** The activity that stands for all user code. It heartbeats for the child process that runs it. */
export class WorkActivity {
  private readonly slots: Slots;
  private readonly inFlight = new Map<AbortController, Promise<unknown>>();
  private handingBack = false;

  constructor(private readonly options: Options) {
    this.slots = new Slots(options.concurrency);
  }

  readonly run = async (...input: unknown[]): Promise<WorkResult> => {
    const request = requestIn(input);
    const context = Context.current();
    const { store, notify, heartbeatNow } = this.options;
    const controller = new AbortController();
    // Temporal cancels for a cancelled run, and also when it no longer knows the activity.
    context.cancellationSignal.addEventListener('abort', () => controller.abort());
    if (this.handingBack || context.cancellationSignal.aborted) controller.abort();

    const progress = request.type === 'attempt' ? new AttemptProgress(request, store, notify) : undefined;
    const heart = setInterval(() => context.heartbeat(progress?.heartbeat()), HEARTBEAT_EVERY_MS);
    const { currentAttemptScheduledTimestampMs: scheduledAt, taskToken } = context.info;
    const lease = new Lease(scheduledAt, () => heartbeatNow(taskToken, progress?.heartbeat()));
    const tenure = { signal: controller.signal, lease, namespaceId: store.namespaceId };
    const work =
      request.type === 'attempt'
        ? this.attempt(request, progress!, context, tenure)
        : this.call(request, context, tenure);
    this.inFlight.set(controller, work);
    try {
      return await work;
    } finally {
      clearInterval(heart);
      this.inFlight.delete(controller);
    }
  };

  /** Stops all work, now and to come, for another worker to do. Resolves once none of it runs any more. */
  async handBack(): Promise<void> {
    this.handingBack = true;
    for (const controller of this.inFlight.keys()) controller.abort();
    await Promise.allSettled(this.inFlight.values());
  }

  private async attempt(request: AttemptRequest, progress: AttemptProgress, context: Context, tenure: Tenure) {
    const { info } = context;
    let result = { type: 'stopped' } as Result;
    await this.slots.use(tenure.signal, async () => {
      this.options.onQueueDelay(request, info.taskQueue, Date.now() - info.currentAttemptScheduledTimestampMs);
      result = await this.options.dispatcher.attempt(request, progress, tenure);
      if (result.type === 'lost') progress.note(result.message);
    });
    await progress.logs.flush();

    const detail = progress.result();
    this.check(result, context, detail);
    const [only] = detail.outcomes;
    if (request.instances.length === 1 && only?.state === 'failed')
      throw failure(WORK_FAILURES.failed, only.error, detail);
    return detail;
  }

  private async call(request: WorkRequest, context: Context, tenure: Tenure): Promise<WorkResult> {
    const result = await this.options.dispatcher.call(request, tenure);
    if (result.type === 'threw' && request.type === 'keys') return { error: result.error };
    return this.check(result, context, { outcomes: [] });
  }

  /** Throws what the workflow expects for anything but a result. */
  private check(result: Result, { cancellationSignal }: Context, detail: AttemptResult): WorkResult {
    switch (result.type) {
      case 'done':
        return result.result;
      case 'threw':
        throw failure(result.error.name, result.error, detail);
      case 'unknown':
        throw failure(WORK_FAILURES.unknownTask, result, detail);
      case 'lost':
        throw failure(WORK_FAILURES.lost, result, detail);
      case 'stopped':
        if (cancellationSignal.aborted) throw new CancelledFailure('The task was cancelled.', [detail]);
        throw failure(WORK_FAILURES.draining, { message: 'The worker is shutting down.' }, detail);
    }
  }
}
