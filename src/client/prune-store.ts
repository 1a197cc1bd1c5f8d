import { ScheduleNotFoundError, WorkflowNotFoundError } from '@temporalio/client';
import { tickId } from '../protocol/names.js';
import { describeKey, ROOT } from '../store/keys.js';
import { parseDuration } from '../timetable/duration.js';
import type { ClientContext } from './context.js';
import type { PruneReport } from './types.js';

/** A payload is stored just before the request that carries it, so its workflow may not exist yet. */
const PAYLOAD_IN_FLIGHT_MS = 10 * 60_000;
const DELETE_BATCH = 1000;

async function isKept({ temporal }: ClientContext, workflowId: string): Promise<boolean> {
  const dagId = workflowId.split('/')[0]!;
  // What a Schedule passes to its workflows is stored under the id that it derives theirs from.
  const owner =
    workflowId === tickId(dagId) ? temporal.schedule.getHandle(dagId) : temporal.workflow.getHandle(workflowId);
  try {
    await owner.describe();
    return true;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError || error instanceof ScheduleNotFoundError) return false;
    throw error;
  }
}

/**
 * Removes old entries of workflows that Temporal no longer has. All passes of a run share one workflow id, so the
 * outputs that a rerun keeps are spared with it. `spared` counts the old entries that stay.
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
  let last: { workflowId: string; kept: boolean } | undefined;

  for await (const { key, bytes, modifiedAt } of context.store.list(ROOT)) {
    const { workflowId, kind } = describeKey(key);
    if (now - modifiedAt < (kind === 'payloads' ? Math.max(age, PAYLOAD_IN_FLIGHT_MS) : age)) continue;
    if (workflowId !== undefined && workflowId !== last?.workflowId) {
      await remove();
      last = { workflowId, kept: await isKept(context, workflowId) };
    }
    if (workflowId === undefined || last!.kept) {
      report.spared++;
      continue;
    }
    report.removed++;
    report.bytes += bytes;
    if (!dryRun && doomed.push(key) >= DELETE_BATCH) await remove();
  }
  await remove();
  return report;
}
