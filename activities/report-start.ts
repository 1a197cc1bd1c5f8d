import { setTimeout as sleep } from 'node:timers/promises';
import { poolId } from '../src/protocol/names.js';
import { POOL_SIGNALS, type StartedMessage } from '../src/protocol/pool.js';
import type { ClientContext } from '../src/temporal/context.js';

const RETRY_MS = 2000;

/** Tells a pool with a rate that a job's code has begun. It tries until the job ends, when its run tells the pool. */
export async function reportStart(
  { temporal, project }: Pick<ClientContext, 'temporal' | 'project'>,
  pool: string,
  message: StartedMessage,
  ending: Promise<unknown>,
): Promise<void> {
  let hasEnded = false;
  void Promise.allSettled([ending]).then(() => (hasEnded = true));
  const handle = temporal.workflow.getHandle(poolId(project, pool));
  while (!hasEnded) {
    try {
      return await handle.signal(POOL_SIGNALS.started, message);
    } catch {
      await sleep(RETRY_MS, undefined, { ref: false });
    }
  }
}
