// Makes a run's calls to other applications, each as a child workflow or an activity of the run itself.
import {
  ActivityCancellationType,
  CancellationScope,
  ChildWorkflowCancellationType,
  executeChild,
  scheduleActivity,
  sleep,
} from '@temporalio/workflow';
import { EXTERNAL_GRACE_MS, type ExternalCall, type ExternalRef, type Returned } from '../../src/protocol/external.js';
import { forAnotherApplication } from '../../src/protocol/external-payload.js';
import { system } from '../system.js';
import { failed, failureOf, returnOf, timedOut } from './external-ending.js';
import type { Window } from './window.js';

/** A call that starts, or stops, within this is not looked into. */
const QUICK_MS = 3000;
/** Temporal insists on a timeout for an activity. */
const NO_TIMEOUT = '3650 days';

const never = new Promise<never>(() => {});
const refOf = ({ args, timeout, ...ref }: ExternalCall): ExternalRef => ref;

/** A scope that only its holder cancels. */
const ownScope = () =>
  new CancellationScope({ cancellable: true, parent: new CancellationScope({ cancellable: false }) });

function send(call: ExternalCall): Promise<unknown> {
  const { type, taskQueue, id, heartbeatTimeout } = call;
  const args = call.args.map((value) => forAnotherApplication(value, call));
  if (call.kind === 'workflow') {
    return executeChild(type, {
      args,
      taskQueue,
      workflowId: id,
      // This is how a run that is terminated reaches it. A run does not continue as new while it waits for one.
      parentClosePolicy: 'REQUEST_CANCEL',
      cancellationType: ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED,
    });
  }
  return scheduleActivity(type, args, {
    taskQueue,
    activityId: id,
    heartbeatTimeout,
    // Also ends one that sends no heartbeats, and so never hears of a cancel.
    startToCloseTimeout: call.timeout === undefined ? NO_TIMEOUT : call.timeout + QUICK_MS,
    retry: { maximumAttempts: 1 },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
}

/** Why the run gives a call up. */
type Stop = { stop: 'aborted' | 'timeout' } | { stop: 'cannot_start'; trouble: string };

export class ExternalCalls {
  private nextTask?: Promise<void>;
  private activities = 0;

  constructor(
    private readonly project: string,
    private readonly window: Window,
  ) {}

  /** Never rejects. Cancel the scope around it to stop the call, which then gives nothing. */
  async perform(call: ExternalCall): Promise<Returned | undefined> {
    const job = CancellationScope.current();
    while (this.window.isSpent) await this.awaitNextTask();
    if (job.consideredCancelled) return undefined;
    this.window.spend(JSON.stringify(call.args).length);

    const [calling, watching] = [ownScope(), ownScope()];
    const ending = calling
      .run(() => send(call))
      .then(
        (result) => returnOf(call, result),
        (error: Error) => failureOf(call, error),
      );
    const aborted = job.cancelRequested.catch((): Stop => ({ stop: 'aborted' }));
    const first = await Promise.race([ending, aborted, watching.run(() => this.watch(call)).catch(() => never)]);
    watching.cancel();
    if (!('stop' in first)) return first;

    calling.cancel();
    const trouble = await this.awaitStop(call, ending, first);
    if (first.stop === 'cannot_start') return failed('ExternalError', `${first.trouble}.`);
    return first.stop === 'timeout' ? timedOut(call, trouble) : undefined;
  }

  /** All that wait share one timer. */
  private awaitNextTask(): Promise<void> {
    const wait = () => CancellationScope.nonCancellable(() => sleep(1)).then(() => (this.nextTask = undefined));
    return (this.nextTask ??= wait());
  }

  /** Temporal tries for ever to start a workflow whose worker lacks its type, and tells its parent nothing. */
  private watch(call: ExternalCall): Promise<Stop> {
    const timeout = call.timeout === undefined ? never : sleep(call.timeout).then((): Stop => ({ stop: 'timeout' }));
    if (call.kind === 'activity') return timeout;
    const start = async (): Promise<Stop> => {
      await sleep(QUICK_MS);
      const trouble = await this.system('1m').awaitExternalStart(refOf(call));
      return trouble ? { stop: 'cannot_start', trouble } : never;
    };
    return Promise.race([timeout, start()]);
  }

  /** Waits, within the grace, for a call that has been cancelled. Gives what had held it up, if anything had. */
  private async awaitStop(call: ExternalCall, ending: Promise<unknown>, { stop }: Stop): Promise<string | undefined> {
    const scope = ownScope();
    const wait = async () => {
      const grace = sleep(EXTERNAL_GRACE_MS).catch(() => {});
      const hasEnded = stop === 'aborted' && (await Promise.race([ending.then(() => true), sleep(QUICK_MS)]));
      if (hasEnded) return undefined;
      const trouble = await Promise.race([this.system('5s').giveUpExternal(refOf(call)), grace]);
      await Promise.race([ending, grace]);
      return trouble ?? undefined;
    };
    return scope.run(wait).finally(() => scope.cancel());
  }

  /** The SDK's own ids for activities are numbers, as those of work are. */
  private system(maximumInterval: '1m' | '5s') {
    return system(this.project, {
      activityId: `inspect-${++this.activities}`,
      retry: { initialInterval: '2s', maximumInterval },
      cancellationType: ActivityCancellationType.TRY_CANCEL,
    });
  }
}
