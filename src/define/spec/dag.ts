import type { DateTime } from 'luxon';
import { type Branded, guard } from './brand.js';
import type { Task } from './handles.js';
import type { TaskDefaults } from './options.js';
import type { Callback } from './resources.js';
import type { DurationInput, Schedule } from './schedules.js';

export interface DagOptions {
  /** Letters, digits, `_`, `-` and `.`; unique in a Temporal namespace. */
  id: string;
  /** The tasks that these refer to are included, so the last ones are enough. */
  tasks: readonly (Task | readonly Task[])[];
  description?: string;
  owner?: string;
  tags?: readonly string[];
  /** Globs, from the project's folder, of other files that count in the version, such as `sql/**`. `dev` watches them. */
  files?: readonly string[];
  /** A cron expression or preset, `cron`, `every`, `at` or `onAssets`. Without one, runs are manual only. */
  schedule?: string | Schedule;
  /** An IANA zone. Default UTC. */
  timezone?: string;
  /** The earliest logical date. A time schedule needs it. Without an offset it is read in `timezone`. */
  start?: string | Date | DateTime;
  /** The last logical date. A bare day includes that day. */
  end?: string | Date | DateTime;
  /** After a deploy, pause or outage, run every missed interval and not just the latest. Default false. */
  catchup?: boolean;
  /** A run becomes eligible this long after its interval ends. */
  delay?: DurationInput;
  /** Runs at once, however they were started. Default 16. */
  maxActiveRuns?: number;
  /**
   * Its tasks read `interval`, and can take this many neighbouring intervals at once. Catchup, backfills, repairs and
   * reruns of a range then make wide runs. Default 1.
   */
  intervalsPerRun?: number;
  /** Tasks at once in one run. Default: no cap. */
  maxParallel?: number;
  /** Fails a run that takes longer. */
  timeout?: DurationInput;
  /** Calls `onDeadline` if a scheduled run has not succeeded this long after it became eligible. */
  deadline?: DurationInput;
  /** Runs each interval again this long after its end, for data that comes late. */
  restate?: DurationInput | readonly DurationInput[];
  defaults?: TaskDefaults;
  onFailure?: Callback;
  onSuccess?: Callback;
  /** Called once for a pass in which tasks called `warn`, and once for flagged runs or intervals that an outage passed over. */
  onWarning?: Callback;
  onDeadline?: Callback;
}

export interface Dag extends Branded<'dag'> {
  readonly id: string;
  readonly options: DagOptions;
}

/** Defines a DAG. Export it from a DAG file: by default, by name or in an array. */
export function dag(options: DagOptions): Dag {
  return { $tempodag: 'dag', id: options?.id, options: { ...options } };
}

export const isDag = guard<Dag>('dag');
