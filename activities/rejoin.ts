import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, QueryRejectedError, WorkflowClient, WorkflowNotFoundError } from '@temporalio/client';
import { ApplicationFailure } from '@temporalio/common';
import {
  AWAITS_JOB_QUERY,
  jobRejoinedBy,
  type Kept,
  KEPT_SIGNAL,
  type RejoinRequest,
  workerQueue,
} from '../src/protocol/rejoin.js';
import { fromInput } from '../src/protocol/release.js';
import { WORK_FAILURES } from '../src/protocol/work.js';
import { decode } from '../src/temporal/decode.js';

export const RETRY_MS = 250;
const REPEAT_MS = 1000;
const QUERY_MS = 10_000;
const POLL_MS = 30_000;
const MOST_POLLS = 8;

/** A job, by the execution of the run that sent it. */
export interface JobRef {
  workflowId: string;
  runId: string;
  job: number;
}

/** The activity that now stands for a job. */
export type Rejoined = Pick<RejoinRequest, 'stop'> & { taskToken: Uint8Array };

export const keyOf = ({ runId, job }: Omit<JobRef, 'workflowId'>): string => `${runId}/${job}`;

/**
 * Gets new activities for the jobs that this worker has kept. It polls by itself, and only while it has such a job:
 * the SDK's pollers may take ten seconds to find that the server is back, and stop when the worker drains.
 */
export class Rejoiner {
  readonly worker = randomUUID();
  private readonly waiting = new Map<string, (rejoined?: Rejoined) => void>();
  /** After a probe, an offer can reach the poll of another job before its own has found its activity gone. */
  private readonly earlyOffers = new Map<string, Rejoined>();
  private readonly openRuns: WorkflowClient;
  private readonly calls = new Set<AbortController>();
  private polls = 0;

  constructor(
    private readonly temporal: Client,
    private readonly project: string,
    private readonly closed: AbortSignal,
    private readonly hasJob: (key: string) => boolean,
  ) {
    const { connection, options } = temporal;
    const { namespace, dataConverter } = options;
    this.openRuns = new WorkflowClient({ connection, namespace, dataConverter, queryRejectCondition: 'NOT_OPEN' });
    closed.addEventListener('abort', () => {
      for (const giveUp of this.waiting.values()) giveUp();
      for (const call of this.calls) call.abort();
    });
  }

  /** Gives nothing once the run no longer waits for the job, or the worker has closed. */
  async rejoin(ref: JobRef, isExpected: boolean): Promise<Rejoined | undefined> {
    if (this.closed.aborted) return undefined;
    const early = this.takeEarlyOffer(ref);
    if (early) return early;
    const over = new AbortController();
    const rejoined = await new Promise<Rejoined | undefined>((resolve) => {
      this.waiting.set(keyOf(ref), resolve);
      void this.remind(ref, isExpected, over.signal).then(() => resolve(undefined));
    });
    this.waiting.delete(keyOf(ref));
    over.abort();
    return rejoined;
  }

  /** For a job that is over. */
  forget(ref: JobRef): void {
    const offer = this.takeEarlyOffer(ref);
    if (offer) this.decline(offer).catch(() => {});
  }

  private takeEarlyOffer(ref: JobRef): Rejoined | undefined {
    const offer = this.earlyOffers.get(keyOf(ref));
    this.earlyOffers.delete(keyOf(ref));
    return offer;
  }

  private decline({ taskToken }: Rejoined): Promise<void> {
    const lost = ApplicationFailure.create({ type: WORK_FAILURES.lost, message: 'The worker no longer has this job.' });
    return this.temporal.activity.fail(taskToken, lost);
  }

  /** It signals again only after an answer, so that signals cannot pile up in a run that no worker handles. */
  private async remind({ workflowId, runId, job }: JobRef, isExpected: boolean, over: AbortSignal): Promise<void> {
    if (isExpected) {
      this.pollEnough();
      await sleep(REPEAT_MS, undefined, { signal: over }).catch(() => {});
    }
    const run = this.openRuns.getHandle(workflowId, runId);
    for (let told = false; !over.aborted;) {
      try {
        if (!told) await run.signal(KEPT_SIGNAL, { job, worker: this.worker } satisfies Kept);
        told = true;
        this.pollEnough();
        const ask = () => run.query<boolean, [number]>(AWAITS_JOB_QUERY, job);
        if (!(await this.within(QUERY_MS, ask))) return;
        told = false;
        await sleep(REPEAT_MS, undefined, { signal: over });
      } catch (error) {
        if (error instanceof WorkflowNotFoundError || error instanceof QueryRejectedError) return;
        if (!over.aborted) await sleep(told ? REPEAT_MS : RETRY_MS, undefined, { ref: false });
      }
    }
  }

  /** Each call has a signal of its own, since the SDK never stops listening to one. */
  private async within<Result>(milliseconds: number, send: () => Promise<Result>): Promise<Result> {
    const { temporal } = this;
    const call = new AbortController();
    this.calls.add(call);
    try {
      return await temporal.withAbortSignal(call.signal, () => temporal.withDeadline(Date.now() + milliseconds, send));
    } finally {
      this.calls.delete(call);
    }
  }

  private pollEnough(): void {
    if (this.polls < Math.min(this.waiting.size, MOST_POLLS)) void this.poll();
  }

  private async poll(): Promise<void> {
    this.polls++;
    while (this.waiting.size > 0) await this.takeOffer().catch(() => sleep(RETRY_MS));
    this.polls--;
  }

  private async takeOffer(): Promise<void> {
    const { temporal } = this;
    const { namespace, identity } = temporal.options;
    const taskQueue = { name: workerQueue(this.project, this.worker) };
    const { taskToken, workflowExecution, activityId, input } = await this.within(POLL_MS, () =>
      temporal.workflowService.pollActivityTaskQueue({ namespace, identity, taskQueue }),
    );
    if (!workflowExecution?.runId) return;
    const [{ stop }] = fromInput(await decode(temporal, input?.payloads)).args as [RejoinRequest];
    const key = keyOf({ runId: workflowExecution.runId, job: jobRejoinedBy(activityId)! });
    const offer = { taskToken, stop };
    const resolve = this.waiting.get(key);
    if (resolve) resolve(offer);
    else if (this.hasJob(key)) this.earlyOffers.set(key, offer);
    else await this.decline(offer);
  }
}
