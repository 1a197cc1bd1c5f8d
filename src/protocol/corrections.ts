// What keepers tell each other, so that runs which read a DAG go stale when it runs again.
import type { Interval } from '../timetable/types.js';
import type { Subject } from './reads.js';

/** Neighbouring dates of one DAG, as the time that they cover. */
export interface Span extends Interval {
  /** The moments at which a run with an empty interval reads them. */
  moments: Interval;
  /** Whose readers it concerns. */
  of: Subject[];
  /** It comes of a restate with this offset, so readers wait for the last of their intervals. */
  lag?: number;
  /** Readers are left for a person. */
  flagged?: true;
  /** With `flagged`: the DAG was deleted, so one of its id cannot know what it does again. */
  deleted?: true;
}

/** The dates of a DAG that have been read before, and are not final now. */
export interface Unsettled {
  /** Queued or running again, or about to be, since what they read is. */
  busy: Span[];
  /** They ran again, with no success. */
  unmet: Span[];
  stale: Span[];
  /** For each offset, the time that has yet to be restated. */
  restating: Span[];
}

/** A keeper's stamps rise over its life, so they order its notices and its releases. */
export interface Notice {
  stamp: number;
  /** What has run again. */
  changed: Span[];
  /** Answer with `heard`, once every DAG further down has. */
  asks?: true;
}

/** The signal `corrections`, from the keeper of `from` to another. Any may arrive twice. */
export interface CorrectionsMessage {
  from: string;
  /** To a DAG that waits for `from`. `unsettled` is as of the last notice. */
  notices?: Notice[];
  unsettled?: Unsettled;
  /** To a DAG that `from` waits for: whether it still does, and the last notice that it has passed on. */
  reads?: boolean;
  heard?: number;
}
