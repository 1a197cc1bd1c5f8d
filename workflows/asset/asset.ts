import { condition, setDefaultSignalHandler } from '@temporalio/workflow';
import { MEMO_KEY } from '../../src/protocol/run.js';
import { readOrWarn } from '../door.js';
import type { Handover } from '../handover.js';
import { ServiceMemo } from '../memo.js';
import { historyIsLong, tellKeeper } from '../system.js';
import { type AssetStart, delivered, nextDeliveries, takeMessage, migrateAsset } from '../../src/core/asset/index.js';

/** Passes an asset's events on to the keepers of the DAGs that consume it. */
export async function tempodagAsset(handover: Handover, start: AssetStart): Promise<never> {
  const state = migrateAsset(start.state);
  const asset = { state, seen: start.seen };
  const memo = { [MEMO_KEY]: state };
  const published = new ServiceMemo(() => state);
  const inbox = start.backlog ?? [];
  setDefaultSignalHandler((name, payload) => void inbox.push({ name, payload }));
  let changed = true;

  for (;;) {
    await condition(() => changed || inbox.length > 0);
    changed = false;
    // A delivery that continuing as new cuts short is made again, and its keeper knows a repeat.
    if (handover.tryBegin()) return handover.continueAsNew(memo, { ...asset, backlog: inbox } satisfies AssetStart);
    for (const signal of inbox.splice(0)) {
      const message = readOrWarn('asset', signal);
      if (message) takeMessage(asset, message);
    }
    if (historyIsLong()) return handover.continueAsNew(memo, asset satisfies AssetStart);
    published.publish();

    for (const { receipt, request } of nextDeliveries(state)) {
      void tellKeeper(state.project, receipt.to, request).then((exists) => {
        delivered(state, receipt, exists);
        changed = true;
      });
    }
  }
}
