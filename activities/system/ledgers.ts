// Copies a keeper's ledger to the store, and finds it again. Workers do both, since a client may have another store.
import type { Client } from '@temporalio/client';
import type { Deployment } from '../../src/protocol/deployment.js';
import type { Signal } from '../../src/protocol/service.js';
import { codecOf } from '../../src/temporal/codec.js';
import { readEndedKeeper, readKeeper } from '../../src/temporal/keeper.js';
import { restoreFromCopy, saveCopy } from '../../src/temporal/ledger-copy.js';
import { withinTime } from '../../src/store/within-time.js';
import { type CopyResult, type PackedLedger, packLedger, unpackLedger } from '../../src/core/keeper/index.js';
import { describeIfAny } from '../../src/temporal/describe.js';
import { keeperId } from '../../src/protocol/names.js';

/** Well within the time of an activity. */
const COPY_MS = 5000;

const isKeeperOpen = async (temporal: Client, dagId: string): Promise<boolean> =>
  (await describeIfAny(temporal, keeperId(dagId)))?.status.name === 'RUNNING';

/** Of `given`, or else of the keeper's memo. Never rejects: no run waits for the copy. */
async function copyLedger(temporal: Client, dagId: string, given?: PackedLedger): Promise<CopyResult> {
  const { store } = codecOf(temporal);
  const copy = async (): Promise<CopyResult> => {
    const keeper = given
      ? { open: await isKeeperOpen(temporal, dagId), state: unpackLedger(given), unreadable: undefined }
      : await readKeeper(temporal, dagId);
    // A delete ends the keeper, and then erases the copy.
    if (!keeper?.open) return {};
    const ledger = keeper.state;
    if (ledger.restoring || ledger.provisional) return {};
    if (keeper.unreadable) return { failure: keeper.unreadable };
    await saveCopy(temporal, ledger);
    return { store: store.location };
  };
  return withinTime(store, COPY_MS, copy()).catch((error: Error) => ({ failure: error.message }));
}

export const ledgerActivities = (temporal: Client) => ({
  copyLedger: (dagId: string, given?: PackedLedger) => copyLedger(temporal, dagId, given),

  /** From the ended `execution` if it can be read here, with the signals that it left, or else from the copy. */
  async findLedger(deployment: Deployment, execution?: string): Promise<{ ledger?: PackedLedger; backlog?: Signal[] }> {
    const ended = execution === undefined ? undefined : await readEndedKeeper(temporal, deployment.plan.id, execution);
    if (ended) return ended;
    const ledger = await restoreFromCopy(temporal, deployment);
    return { ledger: ledger && packLedger(ledger) };
  },
});
