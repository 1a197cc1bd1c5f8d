import type { Flag } from './report.js';

/** Each completes "It stays stale because". */
export const FLAG_REASONS: Record<Flag, string> = {
  cancelled: 'it was cancelled',
  marked: 'a person marked it, or one of its tasks',
  params: 'it was given params',
  format_1: 'it ran under an earlier release of tempodag',
  expired: 'its results have expired',
  paused: 'its DAG is paused',
  on_change: "its wait has onChange: 'flag', or is no longer deployed",
  deleted: 'a DAG that it read was deleted',
  only: 'a rerun or a mark changed some tasks, and left those that read them',
  key: 'its repair stopped before a task that used its idempotencyKey',
  upstream: 'a run that it read is flagged',
};
