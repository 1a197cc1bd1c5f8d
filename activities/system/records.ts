// Copies the records of passes to the store, and reads them for later dates.
import type { Client } from '@temporalio/client';
import { outputForLater, type PreviousQuestion, type RunRecord } from '../../src/core/run/index.js';
import type { KeepRequest } from '../../src/protocol/call.js';
import { isUnreadable, type Unreadable } from '../../src/protocol/memo.js';
import { keepRecord } from '../../src/temporal/kept-records.js';
import { findPass, isOpen, recordFrom } from '../../src/temporal/run-source.js';
import { readResults } from '../../src/temporal/run-reader.js';

export function recordActivities(temporal: Client) {
  return {
    /** From a pass that is about to close. */
    async keepRecord(record: RunRecord | Unreadable): Promise<void> {
      if (isUnreadable(record)) throw new Error(record.unreadable);
      await keepRecord(temporal, record);
    },

    readPrevious: async ({ found, task }: PreviousQuestion) => outputForLater(await readResults(temporal, found), task),

    /** For a pass that could not do that: it was terminated, or the store was away. */
    async keepClosedPass({ runId, rerun }: KeepRequest): Promise<void> {
      const execution = await findPass(temporal, runId, rerun);
      if (execution && isOpen(execution)) throw new Error(`${runId} has yet to close.`);
      if (execution) await keepRecord(temporal, await recordFrom(temporal, execution));
    },
  };
}
