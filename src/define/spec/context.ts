import type { DateTime } from 'luxon';
import type { Json } from '../../base/json.js';
import type { AssetEvent, RunReason, TaskState } from '../../protocol/report.js';

/** Writes a line to the attempt's log. Arguments are formatted as `console.log` formats them. */
export interface Log {
  (...parts: unknown[]): void;
  info(...parts: unknown[]): void;
  warn(...parts: unknown[]): void;
  error(...parts: unknown[]): void;
}

/** What a task's function is given. */
export interface Context<Inputs = Record<string, unknown>> {
  inputs: Inputs;
  /** The time that this run covers, in the DAG's zone. It includes `start` and excludes `end`. */
  interval: { start: DateTime<true>; end: DateTime<true> };
  logicalDate: DateTime<true>;
  dagId: string;
  runId: string;
  taskId: string;
  /** From 1. */
  attempt: number;
  /** How often this logical date has been run again, from 0. */
  rerun: number;
  /** Why this pass is running. */
  reason: RunReason;
  /** The item's position, in a mapped task. */
  index: number | undefined;
  /** The state of each parent, by task id. */
  parents: Record<string, TaskState>;
  /** The events that started the run, under `onAssets`; otherwise empty. */
  assetEvents: AssetEvent[];
  /** What an earlier attempt of this task or item last gave to `saveProgress`. A rerun starts with none. */
  progress: Json | undefined;
  /** Keeps up to 16 KB for the next attempt, after a failure or a lost worker. It resolves once the store has it. */
  saveProgress(progress: Json): Promise<void>;
  /** A figure to follow over time, such as a count of rows. A later call with the same name replaces it. */
  metric(name: string, value: number): void;
  /** A check that does not block: the task goes on, it and its run show the text, and the DAG's `onWarning` is called. */
  warn(text: string): void;
  /** Says that this pass wrote the same data as the last, so that runs which waited for this task stay fresh. */
  unchanged(): void;
  log: Log;
  /** Aborted when the attempt is cancelled or times out. */
  signal: AbortSignal;
  /**
   * The same for every attempt and rerun of this task or item in this run. An item's follows its `key`, or else its
   * element. With no `key`, reading it throws unless the element is a string or a number.
   */
  readonly idempotencyKey: string;
}
