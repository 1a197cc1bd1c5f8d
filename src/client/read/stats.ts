import { refuse } from '../../core/keeper/index.js';
import { type PassSummary, summaryOfPass } from '../../core/run/index.js';
import type { RunSummary } from '../../protocol/report.js';
import type { ClientContext } from '../../temporal/context.js';
import { readKeptSummary } from '../../temporal/kept-records.js';
import { mapCalls } from '../../temporal/map-calls.js';
import { Unanswered, unanswered } from '../../temporal/needing-worker.js';
import { readRun } from '../../temporal/run-reader.js';
import type { RunStats, StatsFilter } from '../types/index.js';
import { openDag } from './open-dag.js';
import { listRuns } from './runs.js';

/** Each takes a read of the store. */
const MOST_RUNS = 10_000;

/** Temporal has the record of a pass that the store lacks, as when this is not the workers' store. */
async function summaryOf({ temporal }: ClientContext, run: RunSummary, bornAt?: number): Promise<PassSummary | void> {
  if (run.state === 'queued' || run.state === 'running' || !(run.startedAt ?? run.expired)) return;
  const kept = await readKeptSummary(temporal, { ...run, bornAt });
  if (kept ?? run.expired) return kept;
  const record = await readRun(temporal, run.runId).catch(unanswered);
  if (record && !(record instanceof Unanswered)) return summaryOfPass(record);
}

export async function stats(ctx: ClientContext, dagId: string, { from, to, limit }: StatsFilter): Promise<RunStats[]> {
  const [{ ledger }, runs] = await Promise.all([
    openDag(ctx, dagId),
    listRuns(ctx, { dagId, from, to, limit: Math.min(limit ?? Infinity, MOST_RUNS + 1) }),
  ]);
  if (runs.length > MOST_RUNS) {
    refuse(`That is more than ${MOST_RUNS} runs of "${dagId}". Give a shorter range, or a limit.`);
  }
  return mapCalls(runs, async (run) => {
    const { seconds, tasks = {} } = (await summaryOf(ctx, run, ledger.bornAt)) ?? {};
    const figures = Object.entries(tasks).map(([id, task]) => [id, { ...task, metrics: task.metrics ?? {} }] as const);
    return { logicalDate: run.logicalDate, state: run.state, seconds, tasks: Object.fromEntries(figures) };
  });
}
