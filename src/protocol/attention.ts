// What needs a person now. Times are ISO 8601 in UTC.

/** The most urgent first. */
export const ATTENTION_KINDS = [
  'fault',
  'failed',
  'blocked',
  'approval',
  'late',
  'missed',
  'stale',
  'warning',
] as const;
export type AttentionKind = (typeof ATTENTION_KINDS)[number];

/** A date of some DAG, which need not have a run. */
export interface DateRef {
  dagId: string;
  logicalDate: string;
  timezone: string;
  task?: string;
}

export interface AttentionItem {
  kind: AttentionKind;
  project: string;
  /** Absent for a fault of a whole file or project. */
  dagId?: string;
  owner?: string;
  timezone?: string;
  /** The first of its dates. Absent if it is about none. */
  logicalDate?: string;
  lastLogicalDate?: string;
  /** How many dates it stands for, since like neighbours are one item. */
  count?: number;
  /** The cause. */
  message: string;
  /** Where the cause lies, which may be in another DAG. */
  root?: DateRef;
  /** What ends it. Absent if no command of tempodag does. */
  action?: AttentionAction;
  /** The first 100 runs that cannot go on until it ends, in any DAG. `blockedRuns` and `blockedDags` cover them all. */
  blocks: DateRef[];
  blockedRuns: number;
  blockedDags: string[];
}

export interface AttentionAction {
  /** `rerun` redoes what failed or was cancelled, `repair` what is stale, and `accept` marks the runs as a success. */
  type: 'rerun' | 'repair' | 'backfill' | 'approve' | 'resume' | 'accept';
  dagId: string;
  /** The first and last logical date. `resume` has none. */
  from?: string;
  to?: string;
  task?: string;
  /** The same, to be pasted into a shell. */
  command: string;
}
