// What workflows tell their worker through a sink, for lineage and metrics. It costs no history and is not replayed.
import type { RunOutcome, TaskError, TaskState } from './report.js';
import type { RunIdentity } from './run.js';

interface OfRun {
  project: string;
  run: RunIdentity;
  /** When this pass started. Unlike `run.rerun`, it stays the same until the pass ends. */
  runStartedAt: number;
  at: number;
  /** Names of the assets that it reads and writes. At its end, only those that it did write. */
  consumes: string[];
  produces: string[];
}

interface OfTask extends OfRun {
  taskId: string;
  /** The `at` of its `task_started`. A task that ends without having started has none. */
  beganAt?: number;
}

/** A mapped task is observed as a whole, and a task that is retried once. */
export type Observation =
  | ({ type: 'run_started' } & OfRun)
  | ({ type: 'run_ended'; state: RunOutcome; error?: string } & OfRun)
  | ({ type: 'task_started' } & OfTask)
  | ({ type: 'task_ended'; state: TaskState; startedAt?: number; error?: TaskError } & OfTask);

/** A type alias, because the SDK's `Sinks` needs an implicit index signature. */
export type ObserverSinks = {
  observer: { observe(observation: Observation): void; warn(dagId: string, message: string): void };
};
