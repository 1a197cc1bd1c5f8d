// Copies a keeper's ledger to the store, and finds it again. Workers do both, since a client may have another store.
import type { Client } from '@temporalio/client';
import type { Deployment } from '../../src/protocol/deployment.js';
import type { Signal } from '../../src/protocol/service.js';
import { codecOf } from '../../src/temporal/codec.js';
import { readEndedKeeper, readKeeper } from '../../src/temporal/keeper.js';
import { restoreFromCopy, saveCopy } from '../../src/temporal/ledger-copy.js';
import { withinTime } from '../../src/store/within-time.js';
import {
  type CopyResult,
  type Ledger,
  type PackedLedger,
  packLedger,
  unpackLedger,
} from '../../src/core/keeper/index.js';
import { describeIfAny } from '../../src/temporal/describe.js';
import { isOpen } from '../../src/temporal/run-source.js';
import { keeperId } from '../../src/protocol/names.js';

/** Well within the time of an activity. */
const COPY_MS = 5000;

/** Of `given`, or else of the keeper's memo. Never rejects: no run waits for the copy. */
async function copyLedger(temporal: Client, dagId: string, given?: PackedLedger): Promise<CopyResult> {
  const { store } = codecOf(temporal);
  const save = async (ledger: Ledger, unreadable?: string): Promise<CopyResult> => {
    if (ledger.restoring || ledger.provisional) return {};
    if (unreadable) return { failure: unreadable };
    await saveCopy(temporal, ledger);
    return { store: store.location };
  };
  // A delete ends the keeper, and then erases the copy. So only an open keeper's ledger is saved.
  const copy = async (): Promise<CopyResult> => {
    if (given) {
      const keeper = await describeIfAny(temporal, keeperId(dagId));
      return keeper && isOpen(keeper) ? save(unpackLedger(given)) : {};
    }
    const keeper = await readKeeper(temporal, dagId);
    return keeper?.open ? save(keeper.state, keeper.unreadable) : {};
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
