import type { RunReason, RunState, TaskState } from '../../protocol/report.js';
import { reasonOfRun } from '../../protocol/run.js';
import { readRecord, type RunRecord } from './record.js';
import { reportOf } from './report.js';

/** What lists and statistics need of a pass. It has no items, outputs or errors, so it is small. */
export interface PassSummary {
  state: RunState;
  /** The `rerun` that it started with, and the one that it ended with. */
  pass: number;
  rerun: number;
  reason: RunReason;
  version: string;
  build?: string;
  /** Epoch milliseconds. */
  startedAt: number;
  endedAt?: number;
  seconds?: number;
  /** A task that an earlier pass ran has its figures from then. One that never started has no `seconds`. */
  tasks: Record<string, { state: TaskState; seconds?: number; metrics?: Record<string, number> }>;
}

function secondsOf({ startedAt, endedAt }: { startedAt?: string; endedAt?: string }): number | undefined {
  return startedAt && endedAt ? Math.max(0, Date.parse(endedAt) - Date.parse(startedAt)) / 1000 : undefined;
}

export function summaryOfPass(record: RunRecord): PassSummary {
  const { pass, run, plan, startedAt, endedAt } = record;
  const report = reportOf(readRecord(record), { detail: 'brief' });
  const tasks = Object.entries(report.tasks).map(
    ([id, task]) => [id, { state: task.state, seconds: secondsOf(task), metrics: task.metrics }] as const,
  );
  return {
    state: report.state,
    pass,
    rerun: run.rerun,
    reason: reasonOfRun(run),
    version: plan.version,
    build: plan.build,
    startedAt,
    endedAt,
    seconds: secondsOf(report),
    tasks: Object.fromEntries(tasks),
  };
}
