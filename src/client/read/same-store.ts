import { TempodagError } from '../../base/errors.js';
import type { ClientContext } from '../../temporal/context.js';
import { readKeeper } from '../../temporal/keeper.js';
import { readCopy } from '../../temporal/ledger-copy.js';

/**
 * Throws if this client's store is not the one that the DAG's workers write to. Locations alone cannot say, since a
 * shared folder can have two paths and two machines the same one. So it looks for the workers' copy of the ledger.
 */
export async function checkSameStore({ temporal, store }: ClientContext, dagId: string): Promise<void> {
  const [keeper, copy] = await Promise.all([readKeeper(temporal, dagId), readCopy(temporal, dagId)]);
  const theirs = keeper?.state.store;
  if (theirs === undefined || copy?.store === theirs) return;
  const ours = theirs === store.location ? `${theirs} on another machine, or it was emptied` : store.location;
  throw new TempodagError(
    'unreachable',
    `The workers of "${dagId}" keep its logs in the store at ${theirs}, but this one reads ${ours}. ` +
      'Set TEMPODAG_STORE to the same shared folder or s3:// URL for every worker, client and UI.',
  );
}
