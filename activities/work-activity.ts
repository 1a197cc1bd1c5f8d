import { CompleteAsyncError, Context } from '@temporalio/activity';
import { ApplicationFailure, ApplicationFailureCategory, CancelledFailure } from '@temporalio/common';
import { serverNow } from '../src/base/clock.js';
import { FORMAT, fromInput } from '../src/protocol/release.js';
import type { Json } from '../src/base/json.js';
import type { Misfit } from '../src/protocol/fit.js';
import type { TaskError } from '../src/protocol/report.js';
import { WORK_FAILURES, type AttemptResult, type WorkRequest } from '../src/protocol/work.js';
import type { Heartbeat, ProbeRequest, ProbeResult } from '../src/protocol/rejoin.js';
import type { ClientContext } from '../src/temporal/context.js';
import { keyOf, Rejoiner } from './rejoin.js';
import { reportStart } from './report-start.js';
import { type Reported, Reporter, type StoppedBy } from './reporter.js';

/** How Temporal gave a request to this worker. `signal` aborts when the work must stop. */
export interface Assignment {
  signal: AbortSignal;
  taskQueue: string;
  /** By Temporal's clock. */
  scheduledAt: number;
  /** Rejects unless Temporal takes a heartbeat, and so shows that the work is still this worker's. */
  confirm(): Promise<void>;
  /** Called when the code of the request's last instance begins. */
  onLastStarted?: () => void;
}

/** How a request ends once the worker has done all that it can. `stopped` is by its signal. */
export type WorkEnding =
  | { type: 'done'; result?: unknown }
  | { type: 'failed' | 'threw'; error: TaskError }
  | { type: 'unknown'; message: string; misfit?: Misfit }
  | { type: 'lost'; message: string }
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
function requestIn(input: unknown[]): WorkRequest | ProbeRequest {
  const { release, args } = fromInput(input);
  const [request] = args as [WorkRequest | ProbeRequest];
  if (release === FORMAT || (release < FORMAT && ['callback', 'params'].includes(request.type))) return request;
  const message = `This work comes from release ${release} of tempodag, and this worker runs release ${FORMAT}.`;
  throw failure(WORK_FAILURES.unknownTask, { message }, { outcomes: [] });
}

/** Throws what the workflow expects for anything but a result. */
function resultOf(ending: WorkEnding, detail: AttemptResult, stoppedBy?: StoppedBy): unknown {
  switch (ending.type) {
    case 'done':
      return ending.result;
    case 'failed':
      throw failure(WORK_FAILURES.failed, ending.error, detail);
    case 'threw':
      throw failure(ending.error.name, ending.error, detail, ending.error.details);
    case 'unknown':
      throw failure(WORK_FAILURES.unknownTask, ending, { ...detail, misfit: ending.misfit });
    case 'lost':
      throw failure(WORK_FAILURES.lost, ending, detail);
    case 'stopped':
      if (stoppedBy === 'run') return detail;
      if (stoppedBy === 'temporal') throw new CancelledFailure('The task was cancelled.', [detail]);
      throw failure(WORK_FAILURES.draining, { message: 'The worker is shutting down.' }, detail);
  }
}

/**
 * The activity that stands for all user code. It lasts until Temporal has the result, through any outage, so the SDK's
 * cap on activities also bounds what a worker keeps.
 */
export class WorkActivity {
  private readonly inFlight = new Set<{ key: string; controller: AbortController; ending: Promise<unknown> }>();
  private readonly rejoiner: Rejoiner;
  private handingBack = false;

  /** `closed` aborts when the worker gives up on what it has not reported. */
  constructor(
    private readonly start: StartWork,
    private readonly context: Pick<ClientContext, 'temporal' | 'project'>,
    private readonly closed: AbortSignal,
  ) {
    this.rejoiner = new Rejoiner(context.temporal, context.project, closed);
  }

  readonly run = async (...input: unknown[]): Promise<ProbeResult> => {
    const request = requestIn(input);
    const { currentAttemptScheduledTimestampMs: scheduledAt, taskQueue, taskToken, ...info } = Context.current().info;
    const execution = info.workflowExecution!;
    if (request.type === 'probe') return this.answerProbe(keyOf({ ...execution, job: request.job }));

    const ref = { ...execution, job: Number(info.activityId) };
    const controller = new AbortController();
    if (this.handingBack) controller.abort();
    const confirm = () => reporter.heartbeat();
    const onLastStarted = () => {
      if (request.type !== 'attempt' || !request.rated) return;
      const { pool, since } = request.rated;
      void reportStart(this.context, pool, { runId: execution.workflowId, token: request.job, since }, ending);
    };
    const { ending, progress } = this.start(request, {
      signal: controller.signal,
      taskQueue,
      scheduledAt,
      confirm,
      onLastStarted,
    });
    const work: Reported = {
      ending,
      heartbeat: () => progress && ({ ...progress.heartbeat(), at: serverNow() } satisfies Heartbeat),
      result: async (stoppedBy) => resultOf(await ending, progress?.result() ?? { outcomes: [] }, stoppedBy),
      stop: () => controller.abort(),
      rejoin: async () => progress && this.rejoiner.rejoin(ref),
    };
    const reporter = new Reporter(this.context.temporal, taskToken, work, this.closed);
    const entry = { key: keyOf(ref), controller, ending };
    this.inFlight.add(entry);
    await reporter.report();
    this.inFlight.delete(entry);
    throw new CompleteAsyncError();
  };

  /** Stops all work, now and to come, for another worker to do. Resolves once none of it runs any more. */
  async handBack(): Promise<void> {
    this.handingBack = true;
    for (const { controller } of this.inFlight) controller.abort();
    await Promise.allSettled([...this.inFlight].map(({ ending }) => ending));
  }

  private answerProbe(key: string): ProbeResult {
    return [...this.inFlight].some((entry) => entry.key === key) ? { worker: this.rejoiner.worker } : {};
  }
}
