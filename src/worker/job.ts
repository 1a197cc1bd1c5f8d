import { timeoutError } from '../task-runtime/execution.js';
import type { WorkResult } from '../task-runtime/work.js';
import type { Misfit } from '../protocol/fit.js';
import type { TaskError } from '../protocol/report.js';
import type { InstanceOutcome, WorkRequest } from '../protocol/work.js';
import type { StartPermit } from './start-permit.js';
import { dagIdOf, steadyNow, type Command, type JobReport } from '../task-runtime/child/messages.js';

/** `alone` is a warm process with nothing else running in it, and `fresh` one that runs nothing before or after. */
export type Placement = 'shared' | 'alone' | 'fresh';

export type Ending =
  | { type: 'done'; result?: WorkResult }
  | { type: 'threw'; error: TaskError }
  | { type: 'unknown'; message: string; misfit?: Misfit }
  /** It never began. */
  | { type: 'declined' }
  /** Its process ended through the fault of the instance at `position`. */
  | { type: 'faulted'; position: number; startedAt: number; error: TaskError }
  /** Its process ended through another job's fault or, if `suspect`, through nobody knows whose. */
  | { type: 'interrupted'; suspect: boolean }
  /** Something outside killed its process. */
  | { type: 'lost'; message: string };

export interface JobListener {
  onLog(position: number, text: string): void;
  onStarted?(position: number): void;
  onOutcome?(position: number, outcome: InstanceOutcome): void;
}

let lastId = 0;

/** One request in one child process, as the worker sees it. */
export class Job {
  readonly id = ++lastId;
  readonly queuedAt = steadyNow();
  readonly ending: Promise<Ending>;
  /** The same for every job that runs the same code. */
  readonly code: string;
  /** That of its DAG's files when the worker loaded them. A process that has another must refuse it. */
  revision?: string;
  ended = false;
  /** Until the child accepts the job, the time by which it must. */
  startBy?: number;
  position = 0;
  /** Milliseconds since it was told to stop, if it has been and has not. */
  overdue?: number;

  private resolve!: (ending: Ending) => void;
  private send?: (command: Command) => void;
  private cancelled = false;
  private startedAt = Date.now();
  /** How long the current instance has run, not counting time for which another job held up the process. */
  private clock?: { elapsed: number; since: number };
  private stopReason?: TaskError;
  private readonly timedOut = new Map<number, TaskError>();

  constructor(
    readonly request: WorkRequest,
    public placement: Placement,
    readonly listener: JobListener,
    private readonly permit: StartPermit,
    private readonly namespaceId: string,
  ) {
    this.ending = new Promise((resolve) => (this.resolve = resolve));
    this.code = `${dagIdOf(request)}/${request.type}/${'taskId' in request ? request.taskId : ''}`;
  }

  start(send: (command: Command) => void, startBy: number): void {
    this.send = send;
    this.startBy = startBy;
    const { id: job, request, namespaceId, revision } = this;
    send({ type: 'run', job, request, namespaceId, revision, startBy, permitUntil: this.permit.until });
  }

  cancel(): void {
    if (!this.send) return this.end({ type: 'declined' });
    this.cancelled = true;
    this.overdue ??= 0;
    this.send({ type: 'cancel', job: this.id });
  }

  end(ending: Ending): void {
    this.ended = true;
    this.resolve(ending);
  }

  /** Ends it with a process that it has brought down, or that was killed to stop it. */
  fault(error: TaskError): void {
    this.end({ type: 'faulted', position: this.position, startedAt: this.startedAt, error: this.stopReason ?? error });
  }

  /** Ends it with a process that was killed to stop some job, which may be this one. */
  interrupt(): void {
    if (this.stopReason) this.fault(this.stopReason);
    else this.end({ type: 'interrupted', suspect: false });
  }

  /** Counts `passed` milliseconds against its timeout, or against its grace once it has been told to stop. */
  advance(passed: number): void {
    if (this.overdue !== undefined) return void (this.overdue += passed);
    const timeout = this.request.type === 'attempt' ? this.request.timeout : undefined;
    if (!this.clock || timeout === undefined) return;
    this.clock.elapsed += Math.min(passed, steadyNow() - this.clock.since);
    if (this.clock.elapsed < timeout) return;
    const error = timeoutError(timeout);
    this.stopWith(error);
    this.timedOut.set(this.position, error);
    this.send!({ type: 'timeout', job: this.id, position: this.position, error });
  }

  receive(report: JobReport): void {
    switch (report.type) {
      case 'accepted':
        this.startBy = undefined;
        return;
      case 'expired':
        return void this.permit
          .renew()
          .then(() => this.send!({ type: 'permit', job: this.id, until: this.permit.until }));
      case 'started':
        this.position = report.position;
        this.startedAt = Date.now();
        this.clock = { elapsed: 0, since: steadyNow() };
        return this.listener.onStarted?.(report.position);
      case 'resumed':
        return;
      case 'log':
        return this.listener.onLog(report.position, report.text);
      case 'crashed':
        return this.stopWith(report.error);
      case 'ended':
        this.clock = this.stopReason = undefined;
        if (!this.cancelled) this.overdue = undefined;
        return;
      case 'outcome': {
        // Code that never yields finishes without hearing of its timeout.
        const { position, outcome } = report;
        const error = this.timedOut.get(position);
        const { startedAt, endedAt } = outcome;
        return this.listener.onOutcome?.(
          position,
          error ? { startedAt, endedAt, state: 'failed', error, retryable: true } : outcome,
        );
      }
      default:
        return this.end(report);
    }
  }

  private stopWith(error: TaskError): void {
    this.stopReason ??= error;
    this.overdue ??= 0;
  }
}
