// `temporal workflow reset` makes a new execution, which replays the old one's history up to some point and goes on.
import { patched, workflowInfo } from '@temporalio/workflow';

/** This execution's id, if a reset made it. It is set throughout the replay too, so no command may depend on it. */
export function resetId(): string | undefined {
  const { runId, originalExecutionRunId } = workflowInfo();
  return runId === originalExecutionRunId ? undefined : runId;
}

/** Finds the first workflow task after the reset point, in the way that a handover finds its own. */
export class ResetPoint {
  private passed = resetId() === undefined;

  /** True at most once. */
  isReached(): boolean {
    if (this.passed) return false;
    this.passed = patched(`reset-${workflowInfo().historyLength}`);
    return this.passed;
  }
}
