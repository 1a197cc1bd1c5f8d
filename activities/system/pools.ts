import type { Client } from '@temporalio/client';
import type { Suspect } from '../../src/pool/audit.js';
import { POOL_SIGNALS, type ClaimsMessage } from '../../src/protocol/pool.js';
import { HEARTBEAT_TIMEOUT_MS } from '../../src/protocol/work.js';
import { describeIfAny } from '../../src/temporal/describe.js';
import { signalPool, type PoolSpec } from '../../src/temporal/pools.js';

/** A terminated run's tasks work on until a heartbeat tells them, so its slots are not free at once. */
async function isGone(temporal: Client, { runId, chain }: Suspect): Promise<boolean> {
  const latest = await describeIfAny(temporal, runId);
  if (!latest) return true;
  const replaced = (latest.raw.workflowExecutionInfo?.firstRunId || chain) !== chain;
  // A pass that another has replaced closed before that one started.
  const closedBy = replaced ? latest.startTime : latest.closeTime;
  return closedBy !== undefined && Date.now() - closedBy.getTime() >= HEARTBEAT_TIMEOUT_MS;
}

export function poolActivities(temporal: Client) {
  return {
    /** The way to a pool that a direct signal did not reach. */
    sendClaims: ({ pool, message }: { pool: PoolSpec; message: ClaimsMessage }): Promise<void> =>
      signalPool(temporal, pool, POOL_SIGNALS.claims, message),

    /** The chains of those runs that can no longer be using a slot. */
    async findGoneRuns(suspects: Suspect[]): Promise<string[]> {
      const gone = await Promise.all(suspects.map((suspect) => isGone(temporal, suspect)));
      return suspects.filter((_, position) => gone[position]).map(({ chain }) => chain);
    },
  };
}
