// What the store keeps of each pass that has closed, so that a run outlives Temporal's retention.
// A pass goes by the `rerun` that it ended with, which the ledger knows, so no entry can stand for a later pass.
import type { Client } from '@temporalio/client';
import { migrateRecord, type PassSummary, type RunRecord, summaryOfPass } from '../core/run/index.js';
import type { Plan } from '../protocol/plan.js';
import { digest, planKey, workflowFolder } from '../store/keys.js';
import { getRequired } from '../store/required.js';
import { codecOf } from './codec.js';
import { idOfRun } from '../protocol/run.js';

/** The Plan is named by its hash, since all the runs of a deploy share it. */
type KeptRecord = Omit<RunRecord, 'plan'> & { plan: string };

const keyOf = (runId: string, kind: 'records' | 'summaries', rerun: number) =>
  `${workflowFolder(runId, kind)}/${rerun}`;

/** The summary is written last, so whoever finds one finds the rest. */
export async function keepRecord(temporal: Client, record: RunRecord): Promise<void> {
  const codec = codecOf(temporal);
  const put = async (key: string, value: unknown) =>
    codec.store.put(key, await codec.toBytes(value), { durable: true });
  const { dagId, rerun } = record.run;
  const runId = idOfRun(record.run);
  const hash = digest(JSON.stringify(record.plan));
  if (!(await codec.store.get(planKey(dagId, hash)))) await put(planKey(dagId, hash), record.plan);
  await put(keyOf(runId, 'records', rerun), { ...record, plan: hash } satisfies KeptRecord);
  await put(keyOf(runId, 'summaries', rerun), summaryOfPass(record));
}

async function read<Kept>(temporal: Client, key: string): Promise<Kept | undefined> {
  const codec = codecOf(temporal);
  const bytes = await codec.store.get(key);
  return bytes && ((await codec.fromBytes(bytes)) as Kept);
}

/** Names one ended pass. A pass from before `bornAt` belongs to a deleted DAG of the same id. */
export interface PassName {
  runId: string;
  rerun: number;
  bornAt?: number;
}

/** Undefined if the pass has not closed, closed under format 1, or this is not the workers' store. */
export async function readKeptSummary(temporal: Client, { runId, rerun, bornAt = 0 }: PassName) {
  const summary = await read<PassSummary>(temporal, keyOf(runId, 'summaries', rerun));
  return summary && summary.startedAt >= bornAt ? summary : undefined;
}

export async function readKeptRecord(temporal: Client, { runId, rerun, bornAt = 0 }: PassName) {
  const kept = await read<KeptRecord>(temporal, keyOf(runId, 'records', rerun));
  if (!kept || kept.startedAt < bornAt) return undefined;
  const codec = codecOf(temporal);
  const plan = (await codec.fromBytes(await getRequired(codec.store, planKey(kept.run.dagId, kept.plan)))) as Plan;
  return migrateRecord({ ...kept, plan });
}

/** The `rerun` of each kept pass, in order, with when it was written. */
export async function listKeptPasses(temporal: Client, runId: string) {
  const passes: { rerun: number; modifiedAt: number }[] = [];
  for await (const { key, modifiedAt } of codecOf(temporal).store.list(workflowFolder(runId, 'records'))) {
    const [, rerun] = /\/(\d+)$/.exec(key) ?? [];
    if (rerun !== undefined) passes.push({ rerun: Number(rerun), modifiedAt });
  }
  return passes.sort((a, b) => a.rerun - b.rerun);
}

/** The kept pass that holds `rerun`, or else the latest. */
export async function findKeptRecord(temporal: Client, runId: string, rerun?: number): Promise<RunRecord | undefined> {
  const passes = await listKeptPasses(temporal, runId);
  const found = rerun === undefined ? passes.at(-1) : passes.find((pass) => pass.rerun >= rerun);
  const record = found && (await readKeptRecord(temporal, { runId, rerun: found.rerun }));
  return record && record.pass <= (rerun ?? Infinity) ? record : undefined;
}

function addRefs(value: unknown, keys: Set<string>): void {
  if (typeof value !== 'object' || value === null) return;
  if ('ref' in value && typeof value.ref === 'string') keys.add(value.ref);
  for (const inner of Object.values(value)) addRefs(inner, keys);
}

/** The keys of a run's latest kept pass, of those written from `since` on, and of the outputs that these name. */
export async function keysOfKeptPasses(temporal: Client, runId: string, since: number): Promise<Set<string>> {
  const passes = await listKeptPasses(temporal, runId);
  const keys = new Set<string>();
  for (const { rerun } of passes.filter((pass) => pass === passes.at(-1) || pass.modifiedAt >= since)) {
    keys.add(keyOf(runId, 'records', rerun)).add(keyOf(runId, 'summaries', rerun));
    addRefs(await read(temporal, keyOf(runId, 'records', rerun)), keys);
  }
  return keys;
}
