// Temporal's two lists that between them hold every DAG: its Schedules, and its keepers with their ledgers.
import type { Client } from '@temporalio/client';
import { type Ledger, migrateLedger, type PackedLedger, unpackLedger } from '../../core/keeper/index.js';
import { isUnreadable } from '../../protocol/memo.js';
import { WORKFLOW_TYPES } from '../../protocol/names.js';
import { MEMO_KEY } from '../../protocol/run.js';
import type { ClientContext } from '../../temporal/context.js';
import { decode } from '../../temporal/decode.js';
import { listSchedules, type ScheduleListing } from '../../temporal/schedule.js';
import type { ShareRead } from '../types/index.js';

export interface Listing {
  schedules: ScheduleListing;
  ledgers: Map<string, Ledger>;
}

/** With fewer DAGs than this, listing every Schedule is quick. */
const MANY_DAGS = 200;
/** Only a Schedule that was deleted behind tempodag's back leaves no other sign. */
const RELIST_MS = 30_000;

const sharedListings = new WeakMap<ClientContext, () => Promise<Listing>>();

/** The SDK's own list decodes much else of each workflow, which takes longer than the memos do. */
async function listLedgers(temporal: Client): Promise<Map<string, Ledger>> {
  const { namespace } = temporal.options;
  const query = `WorkflowType = '${WORKFLOW_TYPES.keeper}' AND ExecutionStatus = 'Running'`;
  const ledgers = new Map<string, Ledger>();
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await temporal.workflowService.listWorkflowExecutions({ namespace, query, nextPageToken });
    for (const { execution, memo } of page.executions) {
      const context = { type: 'workflow', namespace, workflowId: execution?.workflowId ?? '' } as const;
      const payload = memo?.fields?.[MEMO_KEY];
      const [packed] = (await decode(temporal, payload && [payload], context)) as [PackedLedger?];
      const ledger = packed && !isUnreadable(packed) && unpackLedger(migrateLedger(packed));
      if (ledger) ledgers.set(ledger.dag.id, ledger);
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken?.length);
  return ledgers;
}

async function listBoth(temporal: Client): Promise<Listing> {
  const [schedules, ledgers] = await Promise.all([listSchedules(temporal), listLedgers(temporal)]);
  return { schedules, ledgers };
}

export const readListing = (ctx: ClientContext): Promise<Listing> =>
  sharedListings.get(ctx)?.() ?? listBoth(ctx.temporal);

/** For one who lists again and again. It remembers which Schedules there are, and asks only which are paused. */
function repeatedListing(temporal: Client, manyDags: number): () => Promise<Listing> {
  let known = { ids: new Set<string>(), at: 0 };
  function remember(schedules: ScheduleListing): ScheduleListing {
    known = { ids: new Set(schedules.keys()), at: Date.now() };
    return schedules;
  }

  return async () => {
    if (known.ids.size < manyDags) {
      const listing = await listBoth(temporal);
      remember(listing.schedules);
      return listing;
    }
    const [paused, ledgers] = await Promise.all([
      // Not every server can filter them.
      listSchedules(temporal, 'TemporalSchedulePaused = true').catch(() => undefined),
      listLedgers(temporal),
    ]);
    const { ids } = known;
    if (!paused || [...ledgers.keys()].some((id) => !ids.has(id))) {
      return { schedules: remember(await listSchedules(temporal)), ledgers };
    }
    if (Date.now() - known.at > RELIST_MS) {
      known.at = Date.now();
      listSchedules(temporal).then(remember, () => {});
    }
    const running = Array.from(ids, (id) => [id, { paused: false, retired: false }] as const);
    return { schedules: new Map([...running, ...paused]), ledgers };
  };
}

/** A context whose reads list the DAGs through `share`. They then hold the same ledgers, so it is not for changes. */
export function sharingListings(ctx: ClientContext, share: ShareRead, manyDags = MANY_DAGS): ClientContext {
  const [sharing, list] = [{ ...ctx }, repeatedListing(ctx.temporal, manyDags)];
  sharedListings.set(sharing, () => share(list));
  return sharing;
}
