import type { RunRecord } from '../../src/core/run/index.js';
import { bounded } from '../../src/protocol/memo.js';
import { keepLater } from '../call/call.js';
import { locallyFirst } from '../local.js';
import { system } from '../system.js';
import { idOfRun } from '../../src/protocol/run.js';

/** Has the store keep the record of a pass that is over. A store that is away does not hold the run open. */
export async function keepRecord(record: RunRecord): Promise<void> {
  const once = { activityId: 'record', scheduleToCloseTimeout: '5s', retry: { maximumAttempts: 1 } } as const;
  // The activity is given the value itself.
  const sent = bounded(record) as unknown as RunRecord;
  await locallyFirst('keepRecord', [sent], system(record.project, once).keepRecord).catch(() =>
    keepLater(record.project, { dagId: record.run.dagId, runId: idOfRun(record.run), rerun: record.run.rerun }),
  );
}
