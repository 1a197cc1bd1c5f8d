// What people have changed, as users see it and as it is stored. Times are ISO 8601 in UTC.
import { FORMAT } from './release.js';
import type { Revival, Signal } from './service.js';

/** The commands that change something. Each takes `--by` and `--note`, and leaves an entry. */
export const ACTIONS = [
  'deploy',
  'pause',
  'resume',
  'delete',
  'trigger',
  'backfill',
  'rerun',
  'mark',
  'approve',
  'cancel',
  'assets emit',
  'store prune',
] as const;
export type Action = (typeof ACTIONS)[number];

/** Who makes a change, and why. */
export interface Author {
  /** Default: `TEMPODAG_USER`, then the operating system's user. */
  by?: string;
  note?: string;
}

/** What a deploy did to one DAG. */
export interface DagChange {
  dagId: string;
  action: 'created' | 'updated' | 'unchanged' | 'pruned';
  version: string;
}

/** What a change was made to. Params, outputs and an event's data are left out, since the history is never erased. */
export interface ChangeDetails {
  dagId?: string;
  /** The run, if it was one. Otherwise `count` runs, of which `from` is the first and `to` the last. */
  logicalDate?: string;
  from?: string;
  to?: string;
  count?: number;
  /** The first few of the tasks that were named, and how many more there were. */
  tasks?: string[];
  moreTasks?: number;
  /** The state that a mark gave. */
  as?: 'success' | 'failed';
  /** `approve --reject`. */
  reject?: true;
  backfillId?: string;
  asset?: string;
  olderThan?: string;
  /** `deploy --build`. */
  build?: string;
}

/** One command. */
export interface Change extends ChangeDetails {
  id: string;
  at: string;
  by: string;
  action: Action;
  note?: string;
  /** Of a deploy: every DAG that it deployed or retired. */
  dags?: DagChange[];
}

/** A deploy has an entry for each DAG that it changed, and these share an `id`. Any other command has one entry. */
export interface HistoryEntry extends Omit<Change, 'dags'> {
  /** What a deploy did to the DAG, and the version that it left. */
  deployed?: DagChange['action'];
  version?: string;
}

export interface ChangeMessage {
  format: number;
  change: Change;
}

export const changeSignal = (change: Change): Signal => ({
  name: 'change',
  payload: { format: FORMAT, change } satisfies ChangeMessage,
});

/** One file of changes in the store. */
export interface HistoryFile {
  key: string;
  /** The time of its newest change, in epoch milliseconds. */
  until: number;
}

/** The memo of a project's history workflow. Its execution's signals are the changes that the store may lack. */
export interface HistoryState {
  format: number;
  project: string;
  /** By this a reader knows that it has the workers' store. */
  lastFile?: HistoryFile;
}

export interface HistoryStart extends Revival {
  state: HistoryState;
}
