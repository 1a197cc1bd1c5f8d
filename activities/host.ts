import type { Store } from '../src/store/store.js';
import type { InstanceOutcome } from '../src/protocol/work.js';
import type { Execution } from './execution.js';

/** Whoever has user code run: a worker's child process, or `simulate`. A `position` is in the request's `instances`. */
export interface WorkHost {
  store: Store;
  /** The project's folder, which may hold a `.env`. */
  root: string;
  /** What programs start from, since tasks that share the process can change its own. Default: those of the process. */
  initial?: { variables: NodeJS.ProcessEnv; folder: string };
  /** Ends the request early. An instance that it interrupts has no outcome. */
  signal?: AbortSignal;
  /** Receives what is logged, with secrets masked. */
  log?(position: number, text: string): void;
  /** Told of each outcome once it is final, in any order. */
  onOutcome?(position: number, outcome: InstanceOutcome): void;
  /**
   * Wraps each call of user code, and must enforce its timeout.
   * Without it, a real timer does, and code that ignores its `signal` is left running.
   */
  supervise?<T>(execution: Execution, run: () => Promise<T>): Promise<T>;
}

/** The request is for a task or callback that the loaded DAG does not have. */
export class UnknownWork extends Error {
  override readonly name = 'UnknownWork';
}
