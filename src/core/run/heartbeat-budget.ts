// Temporal keeps each activity's last heartbeat in its workflow's state, and terminates a workflow that has 8 MB of that.
import type { LiveRun } from './live-run.js';
import type { Node } from './node.js';
import type { Job } from './state.js';

export const HEARTBEAT_BYTES = { run: 3 * 1024 * 1024, job: 256 * 1024 };
/** No queue has more in flight. */
const MOST_AT_ONCE = 1024;

const freeBytes = ({ pass }: LiveRun): number =>
  Object.values(pass.jobs).reduce((free, job) => free - (job.heartbeatBytes ?? 0), HEARTBEAT_BYTES.run);

/** Lines leave half to batches, which lose work without it. */
export const hasRoomForLine = (run: LiveRun): boolean => freeBytes(run) > HEARTBEAT_BYTES.run / 2;

/**
 * How many bytes of outcomes a batch's heartbeats may carry: an equal share among its task's batches, and at most half
 * of what other jobs have left. A job of one instance has no outcome until it ends, and needs none.
 */
export function heartbeatShare(run: LiveRun, { spec, record }: Node, job: Job): number | undefined {
  if (job.members.length < 2) return undefined;
  const batches = Math.ceil(record.items!.length / spec.batch!);
  const atOnce = Math.min(batches, run.pass.plan.maxParallel ?? Infinity, MOST_AT_ONCE);
  return Math.floor(Math.min(HEARTBEAT_BYTES.job, HEARTBEAT_BYTES.run / atOnce, freeBytes(run) / 2));
}
