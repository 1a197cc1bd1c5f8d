import type { RunRecord } from '../../src/core/run/index.js';
import { bounded } from '../../src/protocol/memo.js';
import { keepLater } from '../call/call.js';
import { locallyFirst } from '../local.js';
import { system } from '../system.js';
import { idOfRun } from '../../src/protocol/run.js';
import { LIMITS } from '../../src/base/limits.js';

/** Has the store keep the record of a pass that is over. A store that is away does not hold the run open. */
export async function keepRecord(record: RunRecord): Promise<void> {
  const once = { activityId: 'record', scheduleToCloseTimeout: '5s', retry: { maximumAttempts: 1 } } as const;
  // The activity is given the value itself.
  const value = bounded(record);
  const sent = value as unknown as RunRecord;
  const queued = system(record.project, once).keepRecord;
  // A larger one may go through the store, and one workflow task has no time to wait for that twice.
  const isSmall = value.payload.data!.length <= LIMITS.memoBytes;
  await (isSmall ? locallyFirst('keepRecord', [sent], queued) : queued(sent)).catch(() =>
    keepLater(record.project, { dagId: record.run.dagId, runId: idOfRun(record.run), rerun: record.run.rerun }),
  );
}
