import { condition, makeContinueAsNewFunc, setDefaultSignalHandler, upsertMemo } from '@temporalio/workflow';
import { announce, ASSET_SIGNALS, type AssetStart, delivered, nextDelivery, subscribe } from '../src/asset/asset.js';
import type { AssetEvent } from '../src/protocol/report.js';
import { MEMO_KEY } from '../src/protocol/run.js';
import { historyIsLong, tellKeeper } from './system.js';

/** Passes an asset's events on to the keepers of the DAGs that consume it. */
export async function tempodagAsset({ backlog: inbox = [], ...asset }: AssetStart): Promise<never> {
  const { state } = asset;
  setDefaultSignalHandler((name, payload) => void inbox.push({ name, payload }));
  const delivering = new Set<string>();
  let changed = true;

  for (;;) {
    await condition(() => changed || inbox.length > 0);
    changed = false;
    for (const { name, payload } of inbox.splice(0)) {
      if (name === ASSET_SIGNALS.announce) announce(asset, payload as AssetEvent);
      if (name === ASSET_SIGNALS.subscribe) subscribe(state, payload as string);
    }
    const memo = { [MEMO_KEY]: state };
    // A delivery that this cuts short is made again, and its keeper knows a repeat.
    if (historyIsLong()) return makeContinueAsNewFunc<typeof tempodagAsset>({ memo })(asset);
    upsertMemo(memo);

    for (const { dagId } of state.consumers) {
      const delivery = delivering.has(dagId) ? undefined : nextDelivery(state, dagId);
      if (!delivery) continue;
      delivering.add(dagId);
      void tellKeeper(state.project, dagId, delivery).then((exists) => {
        delivered(state, dagId, delivery, exists);
        delivering.delete(dagId);
        changed = true;
      });
    }
  }
}
