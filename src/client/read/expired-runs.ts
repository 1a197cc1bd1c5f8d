import type { Ledger } from '../../core/keeper/index.js';
import type { RunSummary } from '../../protocol/report.js';
import type { ClientContext } from '../../temporal/context.js';
import { readKeptSummary } from '../../temporal/kept-records.js';
import { mapCalls } from '../../temporal/map-calls.js';

/** Each takes a read of the store. */
const MOST_READ = 1_000;

/** Gives the newest of the runs that Temporal no longer has their times and versions. */
export async function withKeptSummaries({ temporal }: ClientContext, { bornAt }: Ledger, runs: RunSummary[]) {
  await mapCalls(runs.filter(({ expired }) => expired).slice(-MOST_READ), async (run) => {
    // The ledger's word is still worth showing to a reader that cannot use the store.
    const kept = await readKeptSummary(temporal, { ...run, bornAt }).catch(() => undefined);
    if (!kept) return;
    const { version, build, startedAt, endedAt = startedAt } = kept;
    const times = { startedAt: new Date(startedAt).toISOString(), endedAt: new Date(endedAt).toISOString() };
    Object.assign(run, { version, ...(build !== undefined && { build }), ...times });
  });
  return runs;
}
