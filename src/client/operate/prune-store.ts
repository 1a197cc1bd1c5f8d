import { ScheduleNotFoundError, WorkflowNotFoundError } from '@temporalio/client';
import { tickId, WORKFLOW_TYPES } from '../../protocol/names.js';
import { describeKey, inFormat1, WORKFLOW_FOLDERS } from '../../store/keys.js';
import type { Store } from '../../store/store.js';
import { keysOfKeptPasses } from '../../temporal/kept-records.js';
import { parseDuration } from '../../timetable/duration.js';
import type { ClientContext } from '../../temporal/context.js';
import type { PruneReport } from '../types/index.js';

/** A payload is stored just before the request that carries it, so its workflow may not exist yet. */
const PAYLOAD_IN_FLIGHT_MS = 10 * 60_000;
const DELETE_BATCH = 1000;
const SERVICES: string[] = [WORKFLOW_TYPES.keeper, WORKFLOW_TYPES.pool, WORKFLOW_TYPES.asset];

/** A workflow's entries are needed if they were written at this time or later. */
async function neededFrom({ temporal }: ClientContext, workflowId: string): Promise<number> {
  const dagId = workflowId.split('/')[0]!;
  try {
    // What a Schedule passes to its workflows is stored under the id that it derives theirs from.
    if (workflowId === tickId(dagId))
      return await temporal.schedule
        .getHandle(dagId)
        .describe()
        .then(() => -Infinity);
    const { startTime, type } = await temporal.workflow.getHandle(workflowId).describe();
    // A service never ends, and each of its executions is given all that it needs afresh.
    return SERVICES.includes(type) ? startTime.getTime() - PAYLOAD_IN_FLIGHT_MS : -Infinity;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError || error instanceof ScheduleNotFoundError) return Infinity;
    throw error;
  }
}

async function* entriesOfWorkflows(store: Store) {
  for (const folder of [...WORKFLOW_FOLDERS, ...WORKFLOW_FOLDERS.map(inFormat1)]) yield* store.list(folder);
}

/**
 * Removes old entries of workflows that Temporal no longer has. All passes of a run share one workflow id, so the
 * outputs that a rerun keeps are spared with it. A run's latest record stays for good, with the outputs that it names.
 * `spared` counts the old entries that stay.
 */
export async function pruneStore(
  context: ClientContext,
  { olderThan, dryRun = false }: { olderThan: string; dryRun?: boolean },
): Promise<PruneReport> {
  const age = parseDuration(olderThan);
  const now = Date.now();
  const report = { dryRun, removed: 0, bytes: 0, spared: 0 };
  const doomed: string[] = [];
  const remove = async () => void (await context.store.delete(doomed.splice(0)));
  // A store lists each workflow's entries together, so one answer at a time is enough, and none grows stale.
  let last: { workflowId: string; neededFrom: number; kept?: Set<string> } | undefined;

  for await (const { key, bytes, modifiedAt } of entriesOfWorkflows(context.store)) {
    const { workflowId, kind } = describeKey(key);
    if (now - modifiedAt < (kind === 'payloads' ? Math.max(age, PAYLOAD_IN_FLIGHT_MS) : age)) continue;
    if (workflowId !== undefined && workflowId !== last?.workflowId) {
      await remove();
      last = { workflowId, neededFrom: await neededFrom(context, workflowId) };
      if (last.neededFrom === Infinity) last.kept = await keysOfKeptPasses(context.temporal, workflowId, now - age);
    }
    if (workflowId === undefined || modifiedAt >= last!.neededFrom || last!.kept?.has(key)) {
      report.spared++;
      continue;
    }
    report.removed++;
    report.bytes += bytes;
    if (!dryRun && doomed.push(key) >= DELETE_BATCH) await remove();
  }
  await remove();
  return { ...report, folder: context.store.ownLocation, unowned: await context.store.countUnowned() };
}
