import { scheduleLocalActivity } from '@temporalio/workflow';
import type { LocalActivities } from '../activities/system/index.js';
import { systemActivity } from '../src/protocol/names.js';
import { FORMAT } from '../src/protocol/release.js';

/** The workflow task stays open meanwhile, which holds back its other commands and takes one of the worker's slots. */
const TRY_MS: Record<keyof LocalActivities, number> = {
  // Runs wait for this one, and a second try would cost the keeper another turn behind all that are due.
  checkSchedule: 5000,
  copyLedger: 2000,
  inspectRuns: 2000,
  keepRecord: 2000,
};

/** Each workflow has its own copy of this module. */
let isBusy = false;

/**
 * Tries one of our own activities as a local activity, which saves a trip through the queue and a workflow task, and
 * calls `queued` if that fails. It may run although the workflow task then fails. Only one is local at a time, since a
 * replay need not give several results in the activations that first brought them.
 */
export function locallyFirst<Name extends keyof LocalActivities, Result = Awaited<ReturnType<LocalActivities[Name]>>>(
  name: Name,
  args: Parameters<LocalActivities[Name]>,
  queued: (...args: Parameters<LocalActivities[Name]>) => Promise<Result>,
): Promise<Result> {
  if (isBusy) return queued(...args);
  isBusy = true;
  const oneTry = { startToCloseTimeout: TRY_MS[name], retry: { maximumAttempts: 1 } };
  return scheduleLocalActivity<Result>(systemActivity(name, FORMAT), args, oneTry)
    .finally(() => (isBusy = false))
    .catch(() => queued(...args));
}
