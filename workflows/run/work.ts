import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  CancelledFailure,
  scheduleActivity,
  TimeoutFailure,
  uuid4,
} from '@temporalio/workflow';
import type { Json } from '../../src/base/json.js';
import { taskQueue } from '../../src/protocol/names.js';
import type { Heartbeat, ProbeRequest } from '../../src/protocol/rejoin.js';
import { toInput } from '../../src/protocol/release.js';
import { HEARTBEAT_TIMEOUT_MS, WORK_FAILURES } from '../../src/protocol/work.js';
import type { Route, Settlement, Work } from '../../src/core/run/index.js';

/** The worker enforces a task's own timeout, but Temporal insists on one too. */
const START_TO_CLOSE = { task: '3650 days', callback: '2 minutes' } as const;

/** A build's workers may be gone. The alert is then retried outside its run, on any worker. */
const PINNED_CALLBACK_WAIT = '30 seconds';

const HAND_BACKS = new Map<string | null | undefined, Settlement['stopped']>([
  [WORK_FAILURES.unknownTask, 'unknown_task'],
  [WORK_FAILURES.draining, 'draining'],
  [WORK_FAILURES.lost, 'lost'],
]);

const resultIn = (detail: unknown) =>
  typeof detail === 'object' && detail && 'outcomes' in detail ? (detail as Settlement['result']) : undefined;

function settlementOf(error: unknown): Settlement {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (cause instanceof CancelledFailure) return { stopped: 'aborted', result: resultIn(cause.details[0]) };
  if (cause instanceof TimeoutFailure && cause.timeoutType === 'HEARTBEAT') {
    const result = resultIn(cause.lastHeartbeatDetails);
    return { stopped: result ? 'lost' : 'unheard', result };
  }
  const { name, message, stack } = cause as Error;
  if (!(cause instanceof ApplicationFailure)) return { stopped: { name, message } };
  const details = cause.details?.[1] as Json | undefined;
  const stopped = HAND_BACKS.get(cause.type) ?? { name: cause.type ?? name, message, stack, details };
  return { stopped, result: resultIn(cause.details?.[0]) };
}

/** How one activity ended. */
export interface ActivityEnd {
  settlement: Settlement;
  /** Its heartbeats stopped, the last of them at `heardAt`. */
  timedOut?: true;
  heardAt?: number;
}

function endOf(error: unknown): ActivityEnd {
  const settlement = settlementOf(error);
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (!(cause instanceof TimeoutFailure)) return { settlement };
  if (cause.timeoutType === 'SCHEDULE_TO_START') return { settlement: { stopped: 'untaken' } };
  if (cause.timeoutType !== 'HEARTBEAT') return { settlement };
  return { settlement, timedOut: true, heardAt: (cause.lastHeartbeatDetails as Heartbeat | undefined)?.at };
}

/** An activity's id is its work's. */
export const optionsOf = (
  project: string,
  { id, summary, queue, build, refused, takeWithin, request }: Work,
): ActivityOptions => ({
  activityId: String(id),
  summary,
  taskQueue: taskQueue(project, queue, build),
  allowEagerDispatch: !refused,
  scheduleToStartTimeout: build !== undefined && request.type === 'callback' ? PINNED_CALLBACK_WAIT : takeWithin,
  startToCloseTimeout: request.type === 'callback' ? START_TO_CLOSE.callback : START_TO_CLOSE.task,
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { maximumAttempts: 1 },
  // Slots are given back, and teardown starts, only once the task has really stopped.
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
});

/** The engine does the retrying, so this never rejects. */
export function runActivity(label: string, request: unknown, options: ActivityOptions): Promise<ActivityEnd> {
  const input: unknown[] = toInput(request);
  const ended = (end: ActivityEnd) => {
    // The SDK's cancellation scopes keep an activity's arguments for as long as the workflow lives.
    input.length = 0;
    return end;
  };
  return scheduleActivity<Settlement['result']>(label, input, options).then(
    (result) => ended({ settlement: { result } }),
    (error: unknown) => ended(endOf(error)),
  );
}

/** Runs the work as one activity. */
export const perform = async (project: string, work: Work): Promise<Settlement> =>
  (await runActivity(work.label, work.request, optionsOf(project, work))).settlement;

/** Resolves once any worker of that queue has answered, even with an error. It runs no user code. */
export function probe(project: string, { queue, build }: Route): Promise<unknown> {
  const request: ProbeRequest = { type: 'probe', job: 0 };
  return runActivity(':probe', request, {
    activityId: `probe-${uuid4()}`,
    taskQueue: taskQueue(project, queue, build),
    startToCloseTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { maximumAttempts: 1 },
  });
}
