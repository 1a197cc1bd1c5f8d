// What workflows tell their worker through a sink, for lineage and metrics. It costs no history and is not replayed.
import type { RunOutcome, TaskError, TaskState } from './report.js';
import type { RunIdentity } from './run.js';

interface OfRun {
  project: string;
  run: RunIdentity;
  at: number;
  /** Names of the assets that it reads and writes. */
  consumes: string[];
  produces: string[];
}

/** A mapped task is observed as a whole. A task that ends without having started has no `startedAt`. */
export type Observation =
  | ({ type: 'run_started' } & OfRun)
  | ({ type: 'run_ended'; state: RunOutcome; startedAt: number; error?: string } & OfRun)
  | ({ type: 'task_started'; taskId: string } & OfRun)
  | ({ type: 'task_ended'; taskId: string; state: TaskState; startedAt?: number; error?: TaskError } & OfRun)
  | { type: 'pool_changed'; project: string; pool: string; slots: number; held: number; waiting: number };

/** A type alias, because the SDK's `Sinks` needs an implicit index signature. */
export type ObserverSinks = {
  observer: { observe(observation: Observation): void; warn(dagId: string, message: string): void };
};
