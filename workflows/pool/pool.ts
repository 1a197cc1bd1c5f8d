import {
  CancellationScope,
  CancelledFailure,
  getExternalWorkflowHandle,
  setDefaultSignalHandler,
} from '@temporalio/workflow';
import { GRANTED_SIGNAL } from '../../src/protocol/pool.js';
import { MEMO_KEY } from '../../src/protocol/run.js';
import type { Signal } from '../../src/protocol/service.js';
import { readOrWarn } from '../door.js';
import type { Handover } from '../handover.js';
import { Loop } from '../loop.js';
import { ServiceMemo } from '../memo.js';
import { historyIsLong, system } from '../system.js';
import {
  nextAudit,
  nextGrant,
  suspectsOf,
  takeAudit,
  memoOf,
  migratePool,
  grant,
  takeMessage,
  undeliverable,
  type Notice,
  type Pool,
  type PoolStart,
} from '../../src/core/pool/index.js';

async function deliver(pool: Pool, notice: Notice): Promise<void> {
  const { runId, ...granted } = notice;
  await getExternalWorkflowHandle(runId)
    .signal(GRANTED_SIGNAL, granted)
    .catch(() => undeliverable(pool, notice));
}

async function audit(pool: Pool): Promise<void> {
  const { findGoneRuns } = system(pool.project, {
    startToCloseTimeout: '10s',
    retry: { maximumAttempts: 1 },
  });
  const suspects = suspectsOf(pool, Date.now());
  const gone = await findGoneRuns(suspects).catch(() => []);
  takeAudit(pool, suspects, gone, Date.now());
}

/** Leases the slots of one pool to the runs of a project. */
export async function tempodagPool(handover: Handover, start: PoolStart): Promise<never> {
  const pool = migratePool(start.pool);
  const backlog: Signal[] = [];
  const loop = new Loop();
  const memo = new ServiceMemo(() => memoOf(pool));
  const root = CancellationScope.current();
  const repeats: Notice[] = [];
  let auditing = false;
  root.cancelRequested.catch(loop.nudge);

  function take(signal: Signal): void {
    loop.nudge();
    if (handover.tryBegin()) return void backlog.push(signal);
    const message = readOrWarn('pool', signal);
    if (message) repeats.push(...takeMessage(pool, message, Date.now()));
  }
  start.backlog?.forEach(take);
  setDefaultSignalHandler((name, payload) => take({ name, payload }));

  return CancellationScope.nonCancellable(async () => {
    while (!root.consideredCancelled) {
      // Nothing is sent while it waits to continue as new, so that the wait is short.
      if (!handover.tryBegin() && !historyIsLong()) {
        for (const notice of [...repeats.splice(0), ...grant(pool, Date.now())]) loop.track(deliver(pool, notice));
        loop.wakeBy(nextGrant(pool));
        if (!auditing && nextAudit(pool) <= Date.now()) {
          auditing = true;
          loop.track(audit(pool).then(() => (auditing = false)));
        }
        if (!auditing) loop.wakeBy(nextAudit(pool));
      } else if (loop.pendingCalls === 0) {
        return handover.continueAsNew({ [MEMO_KEY]: memoOf(pool) }, { pool, backlog } satisfies PoolStart);
      }
      // Also while it waits: a revived pool is not given again the signals that this one has read.
      memo.publish();
      await loop.next();
    }
    throw new CancelledFailure('The pool was cancelled.');
  });
}
