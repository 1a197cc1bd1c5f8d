import type { Author } from '../../protocol/history.js';
import type { IsoInterval, RunSummary } from '../../protocol/report.js';
import type { DateInput, DateRange } from './dates.js';
import type { BackfillOptions, BackfillReport, MarkOptions, RerunOptions, RerunReport } from './changes.js';
import type { DagSummary, RunFilter } from './reads.js';

/** A DAG must fit all that is given. */
export interface FamilySelector {
  /** Ids, and globs such as `ingest.*`. One that begins with `!` leaves DAGs out. Default: every DAG. */
  ids?: readonly string[];
  /** It has every one of these. */
  tags?: readonly string[];
  owner?: string;
}

/**
 * What became of one DAG. It is `passedOver` if the change has nothing to do there, as for dates before its `start`.
 * It has an `error` if it passed the check, and the change then failed all the same.
 */
export type MemberResult<Result> = { dagId: string } & (
  | { result: Result; passedOver?: undefined; error?: undefined }
  | { result?: undefined; passedOver: string; error?: undefined }
  | { result?: undefined; passedOver?: undefined; error: string }
);

/**
 * Several DAGs, by id. Each method rejects if an id or glob matches nothing. A change is checked for every DAG, and
 * rejects with nothing changed if any refuses it.
 */
export interface Family {
  dags(): Promise<DagSummary[]>;
  /** Of all of them together, oldest first. */
  runs(filter?: Omit<RunFilter, 'dagId'>): Promise<RunSummary[]>;
  streamRuns(filter?: Omit<RunFilter, 'dagId'>): AsyncIterable<RunSummary>;
  gaps(range?: Partial<DateRange>): Promise<MemberResult<IsoInterval[]>[]>;

  backfill(options: BackfillOptions): Promise<MemberResult<BackfillReport>[]>;
  rerun(dates: DateInput | DateRange | undefined, options?: RerunOptions): Promise<MemberResult<RerunReport>[]>;
  mark(dates: DateInput | DateRange, options: MarkOptions): Promise<MemberResult<{ count: number }>[]>;
  pause(options?: Author): Promise<MemberResult<{ action: 'paused' }>[]>;
  resume(options?: Author): Promise<MemberResult<{ action: 'resumed' }>[]>;
}
