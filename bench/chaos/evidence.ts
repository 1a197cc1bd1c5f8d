// What the checker is given. Times are epoch milliseconds, all from one machine's clock.

/** One item of a mapped task, or a task that is not mapped. */
export interface Instance {
  runId: string;
  task: string;
  index?: number;
}

export const nameOf = ({ runId, task, index }: Instance): string =>
  `${runId} ${task}${index === undefined ? '' : `[${index}]`}`;

/** What was asked for. It is written apart from the DAGs, so that it owes nothing to the compiler. */
export interface Expected {
  /** The runs of DAGs with a time schedule. */
  runIds: string[];
  instances: (Instance & { parents: Instance[] })[];
  /** Each run of `producer` must be consumed by exactly one run of `consumer`. */
  asset: { producer: string; consumer: string };
  /** At most this many runs of each DAG at once. */
  places: Record<string, number>;
  pool: { tasks: string[]; slots: number };
}

/** User code's own account of one time that it ran. */
export interface Execution extends Instance {
  id: string;
  attempt: number;
  /** The runs whose asset events it was given. */
  consumed: string[];
  pid: number;
  worker: number;
  startedAt: number;
  endedAt?: number;
}

/** One activity in a run's history, with any that rejoined it. */
export interface Activity {
  task: string;
  scheduledAt: number;
  /** When history took in its end, and with that its results. */
  closedAt?: number;
  results: { index?: number; attempt: number; state: 'success' | 'failed'; execution: string }[];
  /** The instance that was running when its process or worker was lost. */
  lost?: { index?: number };
  rejoined?: true;
  /** It shared an activity with other tasks. */
  inLine?: true;
}

/** One workflow execution of a run. */
export interface History {
  runId: string;
  /** Temporal's name, such as `COMPLETED`. */
  status: string;
  startedAt: number;
  activities: Activity[];
}

export interface Evidence {
  expected: Expected;
  executions: Execution[];
  /** Oldest first. */
  histories: History[];
  /** Every run in the ledgers. */
  ledger: { runId: string; state: string; rerun: number }[];
  /** What pools and keepers still hold, now that all should have ended. */
  held: { slots: string[]; places: string[] };
}
