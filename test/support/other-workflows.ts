// The workflows of another application, which knows nothing of tempodag.
import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineSignal,
  proxyActivities,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';

const { note } = proxyActivities({ startToCloseTimeout: '1m' });
const tell = (event: string, more = {}) =>
  CancellationScope.nonCancellable(() => note({ event, id: workflowInfo().workflowId, ...more }));

export async function echo(...args: unknown[]) {
  await tell('began');
  return args;
}

export async function refuse(nonRetryable: boolean) {
  await tell('began');
  throw ApplicationFailure.create({ type: 'CardDeclined', message: 'The card was declined.', nonRetryable });
}

export const bytes = () => Promise.resolve(Uint8Array.of(1, 2));

/** Goes on until it is signalled or cancelled. */
export async function hold() {
  let isReleased = false;
  setHandler(defineSignal('release'), () => void (isReleased = true));
  try {
    await tell('began');
    await condition(() => isReleased);
    return 'released';
  } catch (error) {
    await tell('cancelled');
    throw error;
  }
}

export function callDag(dagId: string, heartbeatTimeout: number) {
  const { runDag } = proxyActivities({
    startToCloseTimeout: '10m',
    heartbeatTimeout,
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
  });
  return runDag(dagId);
}

/** Takes no notice of a cancel. */
export const ignore = () => CancellationScope.nonCancellable(hold);
