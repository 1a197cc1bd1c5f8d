import type { Client } from '@temporalio/client';
import { serverNow } from '../../src/base/clock.js';
import { POOL_SIGNALS, type ClaimsMessage } from '../../src/protocol/pool.js';
import { describeIfAny } from '../../src/temporal/describe.js';
import { signalPool, type PoolSpec } from '../../src/temporal/pools.js';
import { isGone, type LatestPass, type Suspect } from '../../src/core/pool/index.js';

async function describeLatest(temporal: Client, { runId, chain }: Suspect): Promise<LatestPass | undefined> {
  const latest = await describeIfAny(temporal, runId);
  return (
    latest && {
      chain: latest.raw.workflowExecutionInfo?.firstRunId || chain,
      startedAt: latest.startTime.getTime(),
      closedAt: latest.closeTime?.getTime(),
    }
  );
}

export function poolActivities(temporal: Client) {
  return {
    /** The way to a pool that a direct signal did not reach. */
    sendClaims: ({ pool, message }: { pool: PoolSpec; message: ClaimsMessage }): Promise<void> =>
      signalPool(temporal, pool, POOL_SIGNALS.claims, message),

    /** The chains of those runs that can no longer be using a slot. */
    async findGoneRuns(suspects: Suspect[]): Promise<string[]> {
      const latest = await Promise.all(suspects.map((suspect) => describeLatest(temporal, suspect)));
      return suspects
        .filter((suspect, position) => isGone(suspect, latest[position], serverNow()))
        .map(({ chain }) => chain);
    },
  };
}
