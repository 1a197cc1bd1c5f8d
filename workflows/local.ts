import { scheduleLocalActivity } from '@temporalio/workflow';
import type { LocalActivities } from '../activities/system/index.js';
import { systemActivity } from '../src/protocol/names.js';
import { FORMAT } from '../src/protocol/release.js';

/** The workflow task stays open meanwhile, which holds back its other commands and takes one of the worker's slots. */
const ONE_SHORT_TRY = { startToCloseTimeout: '2s', retry: { maximumAttempts: 1 } } as const;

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
  return scheduleLocalActivity<Result>(systemActivity(name, FORMAT), args, ONE_SHORT_TRY)
    .finally(() => (isBusy = false))
    .catch(() => queued(...args));
}
