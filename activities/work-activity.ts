import { CompleteAsyncError, Context } from '@temporalio/activity';
import { ApplicationFailure, ApplicationFailureCategory, CancelledFailure } from '@temporalio/common';
import { serverNow } from '../src/base/clock.js';
import { FORMAT, fromInput } from '../src/protocol/release.js';
import type { Json } from '../src/base/json.js';
import type { TaskError } from '../src/protocol/report.js';
import { type AttemptResult, WORK_FAILURES, type WorkRequest } from '../src/protocol/work.js';
import type { Heartbeat, ProbeRequest, ProbeResult } from '../src/protocol/rejoin.js';
import type { ClientContext } from '../src/temporal/context.js';
import { type JobRef, keyOf, Rejoiner } from './rejoin.js';
import { reportStart } from './report-start.js';
import { type Clients, type Reported, Reporter, type StoppedBy } from './reporter.js';
import type { StartWork, WorkEnding } from './assignment.js';
import { Line } from './line.js';
import { LINE_CLOSED_SIGNAL } from '../src/protocol/line.js';
import { within } from '../src/base/within.js';

const LEAVING_MS = 3000;

/** Tells the SDK to report nothing. One serves every activity, since making its stack trace takes a tenth of a millisecond. */
const REPORTED = new CompleteAsyncError();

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
  private readonly inFlight = new Set<{
    key: string;
    controller: AbortController;
    ending: Promise<unknown>;
    reporter: Reporter;
  }>();
  private readonly rejoiner: Rejoiner;
  private handingBack = false;
  private isDraining = false;

  /** `closed` aborts when the worker gives up on what it has not reported. */
  constructor(
    private readonly start: StartWork,
    private readonly context: Pick<ClientContext, 'project'> & Clients,
    private readonly closed: AbortSignal,
  ) {
    this.rejoiner = new Rejoiner(context.temporal, context.project, closed, (key) => this.hasJob(key));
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
    const assignment = { signal: controller.signal, taskQueue, scheduledAt, confirm, onLastStarted };
    const hasLine = request.type === 'attempt' && request.line;
    const line = hasLine
      ? new Line(
          request,
          assignment,
          this.start,
          () => this.isDraining,
          () => this.sayLineClosed(ref),
        )
      : undefined;
    const { ending, progress } = line ?? this.start(request, assignment);
    const work: Reported = {
      ending,
      heartbeat: () => progress && ({ ...progress.heartbeat(), at: serverNow() } satisfies Heartbeat),
      result: async (stoppedBy) => resultOf(await ending, progress?.result() ?? { outcomes: [] }, stoppedBy),
      isBatch: request.type === 'attempt' && request.instances.length > 1,
      failure: (error) =>
        progress ? failure(error.name, { message: error.message, stack: error.stack }, progress.heartbeat()) : error,
      stop: () => controller.abort(),
      rejoin: async (isExpected) => progress && this.rejoiner.rejoin(ref, isExpected),
      line: line && {
        closed: line.closed,
        close: () => line.close(),
        kept: () => ({ passed: line.progress.result().passed, outcomes: [], keptBy: this.rejoiner.worker }),
      },
    };
    const reporter = new Reporter(this.context, taskToken, ref, work, this.closed);
    const entry = { key: keyOf(ref), controller, ending, reporter };
    this.inFlight.add(entry);
    await reporter.report();
    this.inFlight.delete(entry);
    this.rejoiner.forget(ref);
    throw REPORTED;
  };

  /** No further task of a line begins. One that is leaving its line needs its run, which this worker may be the last to serve. */
  async drain(): Promise<void> {
    this.isDraining = true;
    await within(LEAVING_MS, Promise.all([...this.inFlight].map(({ reporter }) => reporter.leftLine)));
  }

  /** Stops all work, now and to come, for another worker to do. Resolves once none of it runs any more. */
  async handBack(): Promise<void> {
    this.handingBack = true;
    for (const { controller } of this.inFlight) controller.abort();
    await Promise.allSettled([...this.inFlight].map(({ ending }) => ending));
  }

  /** Should this be lost, the run asks when it needs to know. */
  private sayLineClosed({ workflowId, runId, job }: JobRef): void {
    const run = this.context.temporal.workflow.getHandle(workflowId, runId);
    run.signal(LINE_CLOSED_SIGNAL, job).catch(() => {});
  }

  private answerProbe(key: string): ProbeResult {
    return this.hasJob(key) ? { worker: this.rejoiner.worker } : {};
  }

  private hasJob(key: string): boolean {
    return [...this.inFlight].some((entry) => entry.key === key);
  }
}
