// How an attempt goes on after Temporal has timed its activity out, though its worker is alive.
// The worker signals `kept`, and the run answers with a `rejoin` activity on that worker's own queue.
import type { AttemptResult } from './work.js';

export const KEPT_SIGNAL = 'kept';
/** Takes a job's id, and says whether the run still waits for that job. */
export const AWAITS_JOB_QUERY = 'awaitsJob';

export interface Kept {
  job: number;
  worker: string;
}

/** The detail of an attempt's heartbeat. `at` is the worker's reading of the server's clock. */
export type Heartbeat = AttemptResult & { at: number };

export const rejoinId = (job: number): string => `${job}-rejoin`;
/** The job that an activity rejoins, if it is such a one. */
export const jobRejoinedBy = (activityId: string): number | undefined =>
  /^\d+-rejoin$/.test(activityId) ? parseInt(activityId) : undefined;

/** This activity ends as the one that timed out would have. */
export interface RejoinRequest {
  type: 'rejoin';
  /** The job was aborted meanwhile. */
  stop: boolean;
}

/** Waits for any worker of a task's queue, and asks whether it is the one that has the job. */
export interface ProbeRequest {
  type: 'probe';
  job: number;
}
export type ProbeResult = Partial<Pick<Kept, 'worker'>>;

export const workerQueue = (project: string, worker: string): string => `${project}/:worker/${worker}`;
