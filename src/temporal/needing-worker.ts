// Calls to a workflow that only a worker can answer, and what it means when none does.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  isGrpcCancelledError,
  isGrpcDeadlineError,
  isGrpcServiceError,
  type Client,
  type WorkflowExecutionDescription,
} from '@temporalio/client';
import { TempodagError } from '../base/errors.js';
import { describeIfAny } from './describe.js';
import { GRPC } from './failures.js';
import { pollTimes, recentPollers, STICKY_MS } from './pollers.js';
import { failureOfTask, namesStore } from './stuck.js';
import { isOlderWorker } from './worker-name.js';
import { FORMAT, releaseIn } from '../protocol/release.js';

type Asked = Pick<WorkflowExecutionDescription, 'workflowId' | 'taskQueue' | 'historyLength' | 'memo'>;

/** A call first waits for the worker that last ran the workflow. Only after that does any other get to show itself. */
const TRY_MS = { unpolled: 2000, polled: STICKY_MS + 3000 };
const TRIES = { slow: 6, failed: 8, unread: 16, older: 50 };
const PAUSE_MS = { slow: 0, failed: 200, unread: 200, older: 1000 };

const MESSAGES = {
  absent: ({ workflowId, taskQueue }: Asked) =>
    `No worker is polling the queue "${taskQueue}", and ${workflowId} needs one to answer. ` +
    'Start one with `tempodag worker` or `tempodag dev`.',
  busy: ({ workflowId, taskQueue }: Asked) =>
    `The workers of the queue "${taskQueue}" are too busy to answer for ${workflowId}. Try again, or add one.`,
  stuck: ({ workflowId }: Asked) =>
    `No worker can answer for ${workflowId}, because its workflow tasks keep failing. ` +
    `"temporal workflow show --workflow-id ${workflowId} --detailed" gives the cause.`,
};

export class Unanswered extends TempodagError {
  constructor(
    readonly reason: keyof typeof MESSAGES,
    asked: Asked,
    cause?: unknown,
    message = MESSAGES[reason](asked),
  ) {
    super('no_worker', message, { cause });
  }
}

/** For `catch`, where the lack of an answer is itself one. */
export function unanswered(error: unknown): Unanswered {
  if (error instanceof Unanswered) return error;
  throw error;
}

export interface Signs {
  polledAt: number;
  events?: number;
  workflowTask?: 'waiting' | 'taken';
}

/** Temporal goes on listing a dead worker, and a slow one may not poll for a while, so only a change counts. */
export const showsWorker = (before: Signs, after: Signs): boolean =>
  after.polledAt > before.polledAt ||
  after.workflowTask === 'taken' ||
  (after.workflowTask === undefined && after.events !== before.events);

const lastPoll = async (temporal: Client, { taskQueue }: Asked) =>
  Math.max(0, ...(await pollTimes(temporal, taskQueue, 'workflow')));

async function readSigns(temporal: Client, asked: Asked): Promise<Signs> {
  const execution = await describeIfAny(temporal, asked.workflowId);
  const task = execution?.raw.pendingWorkflowTask;
  return {
    polledAt: await lastPoll(temporal, asked),
    events: execution?.historyLength,
    workflowTask: task ? (task.startedTime ? 'taken' : 'waiting') : undefined,
  };
}

function troubleIn(error: Error): keyof typeof TRIES | undefined {
  const { cause, name } = error;
  // The SDK's name for any query that a worker fails, as one of an earlier release does during an upgrade.
  if (name === 'QueryNotRegisteredError') return 'unread';
  // A workflow task fails, and takes the call with it, when news comes just as the workflow closes or continues as new.
  if (isGrpcServiceError(cause) && Number(cause.code) === GRPC.failedPrecondition) {
    return /workflow task/i.test(cause.details) ? 'failed' : 'slow';
  }
  // At the deadline, the server may cancel the call just before we give it up.
  const late = isGrpcDeadlineError(error) || isGrpcCancelledError(error);
  return late || name.endsWith('TimeoutOrCancelledError') ? 'slow' : undefined;
}

/**
 * Throws if no worker would do better by being asked again. An older worker holds each workflow task that it cannot
 * read until that times out, so a newer one beside it may need many seconds to get its turn.
 */
async function judgeFailure(temporal: Client, asked: Asked, cause: unknown): Promise<'older' | undefined> {
  const failure = await failureOfTask(temporal, asked.workflowId).catch(() => undefined);
  const stuck = (why: string) => new Unanswered('stuck', asked, cause, `${asked.workflowId} is held up until ${why}`);
  if (failure && namesStore(failure.message)) throw stuck(`the store works. ${failure.message}`);
  if (!failure || !isOlderWorker(failure.worker) || releaseIn(asked.memo) < FORMAT) return undefined;
  const pollers = await recentPollers(temporal, asked.taskQueue, 'workflow');
  if (pollers.some(({ identity }) => !isOlderWorker(identity))) return 'older';
  throw stuck('a worker is upgraded. Those that poll its queue have an earlier release of tempodag.');
}

/** Throws `Unanswered` within seconds if no worker is there, and within a minute if those there are too busy. */
export async function needingWorker<Result>(temporal: Client, asked: Asked, call: () => Promise<Result>) {
  const tries = { slow: 0, failed: 0, unread: 0, older: 0 };
  let signs: Signs = { polledAt: await lastPoll(temporal, asked), events: asked.historyLength };
  for (;;) {
    const polled = signs.polledAt > 0;
    try {
      return await temporal.withDeadline(Date.now() + (polled ? TRY_MS.polled : TRY_MS.unpolled), call);
    } catch (error) {
      const older = polled ? await judgeFailure(temporal, asked, error) : undefined;
      let trouble = troubleIn(error as Error);
      if (!trouble) throw error;
      if (trouble === 'failed') trouble = polled ? (older ?? 'failed') : 'slow';
      if (trouble === 'slow') {
        const before = signs;
        signs = await readSigns(temporal, asked);
        if (!showsWorker(before, signs)) throw new Unanswered('absent', asked, error);
      }
      if (++tries[trouble] === TRIES[trouble]) {
        throw trouble === 'unread' ? error : new Unanswered(trouble === 'failed' ? 'stuck' : 'busy', asked, error);
      }
      await sleep(PAUSE_MS[trouble]);
    }
  }
}
