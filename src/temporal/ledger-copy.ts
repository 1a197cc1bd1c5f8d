// The copy of a DAG's ledger in the store, from which a keeper that Temporal no longer has is restored.
import type { Client, WorkflowExecutionStatusName } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { serverNow } from '../base/clock.js';
import type { Deployment } from '../protocol/deployment.js';
import { dateInRunId, WORKFLOW_TYPES } from '../protocol/names.js';
import { fromInput } from '../protocol/release.js';
import type { RunOutcome } from '../protocol/report.js';
import { MEMO_KEY, type RunMemo, type RunStart } from '../protocol/run.js';
import { ledgerKey } from '../store/keys.js';
import { codecOf } from './codec.js';
import { decode } from './decode.js';
import { mapCalls } from './map-calls.js';
import {
  type FoundRun,
  knowsPass,
  type Ledger,
  migrateLedger,
  type PackedLedger,
  packLedger,
  restore,
  unpackLedger,
} from '../core/keeper/index.js';
import type { Continued } from '../core/run/index.js';

/** For the time between reading a ledger and saving it, and for clocks that differ. */
const MARGIN_MS = 10 * 60_000;
const OUTCOMES: Partial<Record<WorkflowExecutionStatusName, RunOutcome>> = { COMPLETED: 'success', FAILED: 'failed' };

interface LedgerCopy {
  savedAt: number;
  /** What the worker that saved it calls the store. */
  store: string;
  ledger: PackedLedger;
}

export async function saveCopy(temporal: Client, ledger: Ledger): Promise<void> {
  const codec = codecOf(temporal);
  const copy: LedgerCopy = { savedAt: serverNow(), store: codec.store.location, ledger: packLedger(ledger) };
  await codec.store.put(ledgerKey(ledger.dag.id), await codec.toBytes(copy), { durable: true });
}

export async function readCopy(temporal: Client, dagId: string): Promise<LedgerCopy | undefined> {
  const codec = codecOf(temporal);
  const bytes = await codec.store.get(ledgerKey(dagId));
  return bytes && ((await codec.fromBytes(bytes)) as LedgerCopy);
}

/** Undefined if this store has no copy. */
export async function restoreFromCopy(temporal: Client, { project, plan }: Deployment): Promise<Ledger | undefined> {
  const copy = await readCopy(temporal, plan.id);
  if (copy?.ledger.project !== project) return undefined;
  const ledger = unpackLedger(migrateLedger(copy.ledger));
  const { config } = await temporal.workflowService.describeNamespace({ namespace: temporal.options.namespace });
  const keptSince = serverNow() - (optionalTsToMs(config?.workflowExecutionRetentionTtl) ?? 0);
  const found = await findUnknownRuns(temporal, ledger, copy.savedAt - MARGIN_MS);
  restore(ledger, { savedAt: copy.savedAt, keptSince, found }, serverNow());
  return ledger;
}

/** The latest pass of each run, where it began after `since` and the ledger does not have it. */
async function findUnknownRuns(temporal: Client, ledger: Ledger, since: number): Promise<FoundRun[]> {
  const prefix = `${ledger.dag.id}/`;
  const from = new Date(Math.max(since, ledger.bornAt ?? 0)).toISOString();
  const query =
    `WorkflowType = '${WORKFLOW_TYPES.run}' AND ExecutionStatus != 'ContinuedAsNew' ` +
    `AND WorkflowId STARTS_WITH '${prefix}' AND StartTime >= '${from}'`;
  const latest = new Map<string, { workflowId: string; runId: string; memo: RunMemo; outcome?: RunOutcome }>();
  for await (const { workflowId, runId, status, memo: memos } of temporal.workflow.list({ query, pageSize: 1000 })) {
    const memo = memos?.[MEMO_KEY] as RunMemo;
    // SQLite matches a prefix in any case.
    if (!workflowId.startsWith(prefix) || memo.pass < (latest.get(workflowId)?.memo.pass ?? 0)) continue;
    if (knowsPass(ledger, dateInRunId(workflowId), memo.pass)) continue;
    const outcome = status.name === 'RUNNING' ? undefined : (OUTCOMES[status.name] ?? 'cancelled');
    latest.set(workflowId, { workflowId, runId, memo, outcome });
  }
  return mapCalls([...latest.values()], async ({ memo: { pass, rerun }, outcome, ...execution }) => {
    const { namespace } = temporal.options;
    const request = { namespace, execution, maximumPageSize: 1 };
    const { history } = await temporal.workflowService.getWorkflowExecutionHistory(request);
    const input = await decode(
      temporal,
      history?.events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads,
    );
    const [start] = fromInput(input).args as [RunStart | Continued];
    const { run, assetEvents = [] } = 'continued' in start ? start.continued : start;
    return { run, pass, rerun, outcome, events: assetEvents };
  });
}
