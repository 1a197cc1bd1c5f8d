// What a keeper makes of a run that did not, or could not, tell it.
import type { LastReport, TrackedOutcome } from '../../protocol/run.js';
import { progressOf, readRecord, type RunRecord } from './record.js';
import type { PreviousRead } from './driver.js';
import { outputOf } from './outputs.js';
import { hasEnded } from './state.js';

/** The last report of a pass that has closed. One that was terminated, or is gone, has no `record`. */
export function lastReportOf(
  { date, pass, rerun = pass }: { date: number; pass: number; rerun?: number },
  record: RunRecord | undefined,
  tracked: string[],
  terminated = 'It was deleted from Temporal before it had ended.',
): LastReport {
  const report = record && progressOf(record, tracked);
  if (report?.outcome) return { ...report, pass };
  // Whoever terminated it meant its orders to end too.
  const applied = Number.MAX_SAFE_INTEGER;
  return {
    logicalDate: date,
    pass,
    serial: 0,
    rerun,
    applied,
    tasks: {},
    stalled: false,
    outcome: 'cancelled',
    terminated,
  };
}

export function outcomeOfTask(record: RunRecord, task: string): TrackedOutcome | 'absent' {
  const { tasks, outcome } = progressOf(record, [task]);
  // A run that ended without this task was made before the task was.
  return Object.hasOwn(tasks, task) ? tasks[task]! : outcome ? 'absent' : 'failed';
}

/** What a `previous()` of a later date gets from this run. */
export function outputForLater(record: RunRecord | undefined, task: string): PreviousRead['output'] {
  if (!record) return 'gone';
  const node = readRecord(record).byId.get(task);
  if (!node) return 'absent';
  const { state, output, decision } = node.record;
  if (!hasEnded(state)) return 'open';
  return state !== 'success' || (decision?.action === 'marked' && !output) ? 'none' : outputOf(node);
}
