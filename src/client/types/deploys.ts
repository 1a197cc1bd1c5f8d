import type { Author } from '../../protocol/history.js';
import type { Fault } from '../../protocol/fault.js';

export interface DeployOptions extends Author {
  dryRun?: boolean;
  /** Also retire this project's DAGs that are no longer in the path. They keep their records and files. */
  prune?: boolean;
  /** Pins the runs that begin from now on to the workers of this build. Default: `TEMPODAG_BUILD`. */
  build?: string;
  /** The DAGs that it creates start paused, so that their past can be marked first. */
  paused?: boolean;
}

export interface DeployReport {
  dryRun: boolean;
  build?: string;
  dags: DeployedDag[];
  faults: Fault[];
  /** What does not stop a deploy, such as a wait that a DAG's first run can never get past. */
  warnings: Fault[];
}

export interface DeployedDag {
  dagId: string;
  /** A DAG that is `pruned` has been retired. */
  action: 'created' | 'updated' | 'unchanged' | 'pruned';
  version: string;
  /** One phrase for each difference from the deploy before. */
  changes: string[];
  /** How many runs are due at once. */
  runsDue: number;
  /** Only in a dry run: the open runs that could not finish on the new code. */
  blockedRuns?: BlockedRun[];
  /** A DAG that this deploy lacks has the same tasks, so this new one may repeat its dates under another id. */
  resembles?: string;
  /** It is created with `paused`. */
  startsPaused?: true;
}

export interface BlockedRun {
  runId: string;
  logicalDate: string;
  /** `reshaped`: the task has yet to read an output of `producer` that breaks its new schema. */
  tasks: { task: string; cause: 'removed' | 'rewired' | 'reshaped'; producer?: string }[];
  /** No worker could say how far the run has come, so these tasks may have ended already. */
  unsure?: true;
}

export interface DeploysOptions {
  /** Takes the DAGs from Temporal's list, and does not read each. It is much quicker, but can lag by a moment. */
  listed?: boolean;
}

export interface DeploySummary {
  /** That of its entries in the history. */
  id: string;
  at: string;
  by: string;
  note?: string;
  build?: string;
  /** The ids of the DAGs that it deployed, changed or not. */
  dags: string[];
  /** The runs that are pinned to its build or, if it has none, that are on its versions. */
  openRuns: number;
  /** New runs still start on it. The workers of a build can go once it is not current and has no open runs. */
  current: boolean;
}
