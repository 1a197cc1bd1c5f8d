import type { TaskState } from '../protocol/report.js';

/** Every task state, those that most need a person first. Items are listed, and groups coloured, in this order. */
export const BY_URGENCY = [
  'failed',
  'up_for_retry',
  'running',
  'waiting',
  'queued',
  'upstream_failed',
  'cancelled',
  'pending',
  'success',
  'skipped',
] as const satisfies TaskState[];
