// Copies a keeper's ledger to the store, and finds it again. Workers do both, since a client may have another store.
import type { Client } from '@temporalio/client';
import type { Deployment } from '../../src/protocol/deployment.js';
import type { Signal } from '../../src/protocol/service.js';
import { codecOf } from '../../src/temporal/codec.js';
import { readEndedKeeper, readKeeper } from '../../src/temporal/keeper.js';
import { restoreFromCopy, saveCopy } from '../../src/temporal/ledger-copy.js';
import { withinTime } from '../../src/store/within-time.js';
import { type CopyResult, type PackedLedger, packLedger } from '../../src/core/keeper/index.js';

/** Well within the time of an activity. */
const COPY_MS = 5000;

/** Never rejects: no run waits for the copy. */
export async function copyLedger(temporal: Client, dagId: string): Promise<CopyResult> {
  const { store } = codecOf(temporal);
  const copy = async (): Promise<CopyResult> => {
    const keeper = await readKeeper(temporal, dagId);
    if (!keeper?.open || keeper.state.restoring || keeper.state.provisional) return {};
    if (keeper.unreadable) return { failure: keeper.unreadable };
    await saveCopy(temporal, keeper.state);
    return { store: store.location };
  };
  return withinTime(store, COPY_MS, copy()).catch((error: Error) => ({ failure: error.message }));
}

export const ledgerActivities = (temporal: Client) => ({
  copyLedger: (dagId: string) => copyLedger(temporal, dagId),

  /** From the ended `execution` if it can be read here, with the signals that it left, or else from the copy. */
  async findLedger(deployment: Deployment, execution?: string): Promise<{ ledger?: PackedLedger; backlog?: Signal[] }> {
    const ended = execution === undefined ? undefined : await readEndedKeeper(temporal, deployment.plan.id, execution);
    if (ended) return ended;
    const ledger = await restoreFromCopy(temporal, deployment);
    return { ledger: ledger && packLedger(ledger) };
  },
});
