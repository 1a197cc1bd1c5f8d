import type { Json } from '../base/json.js';
import type { RunReport, RunSummary } from '../protocol/report.js';
import type { DurationInput } from '../define/spec/schedules.js';
import type { SimulateOptions } from './options.js';

export interface SimulateSystemOptions extends Pick<SimulateOptions, 'secrets' | 'onAlert'> {
  /** The span of virtual time, in each DAG's zone. A bare day is the whole day. What ended before it has succeeded. */
  from: string | Date;
  to: string | Date;
  /** By DAG id, what `simulate` takes. A `waitFor` really waits, and an approval with no mock waits for `approve`. */
  mocks?: Readonly<Record<string, SimulateOptions['mocks']>>;
  onLog?: (dagId: string, taskId: string, text: string) => void;
}

type Dates = string | Date | { from: string | Date; to: string | Date };

/** Each method that changes something resolves once all that follows from it is done, retries and repairs too. */
export interface SimulatedSystem {
  /** The virtual clock. */
  readonly now: Date;
  /** Those that have run or are queued, oldest first. */
  runs(dagId?: string): RunSummary[];
  stale(dagId?: string): RunSummary[];
  status(dagId: string, date: string | Date): RunReport;
  /** Moves the clock on, through schedules, restates, sensors and timeouts. */
  advance(duration: DurationInput): Promise<void>;
  trigger(dagId: string, options?: { date?: string | Date; params?: Json }): Promise<void>;
  backfill(
    dagId: string,
    options: { from: string | Date; to: string | Date; reprocess?: 'none' | 'failed' | 'all'; params?: Json },
  ): Promise<void>;
  /** With `stale`, `dates` may be left undefined. */
  rerun(
    dagId: string,
    dates: Dates | undefined,
    options?: { tasks?: string[]; failed?: boolean; only?: boolean; upstream?: boolean; stale?: boolean },
  ): Promise<void>;
  /** Of whole runs. */
  mark(dagId: string, dates: Dates, options: { as: 'success' | 'failed' }): Promise<void>;
  approve(dagId: string, date: string | Date, task: string, options?: { reject?: boolean }): Promise<void>;
  cancel(dagId: string, date: string | Date): Promise<void>;
  pause(dagId: string): Promise<void>;
  resume(dagId: string): Promise<void>;
  emitAsset(name: string, options?: { data?: Json }): Promise<void>;
}
