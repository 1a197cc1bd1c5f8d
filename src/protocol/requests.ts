import type { Json } from '../base/json.js';
import type { MarkOrder } from './mark.js';
import type { AssetEvent, Decision } from './report.js';
import type { Selection } from './run.js';
import type { Deployment } from './deployment.js';

export interface TriggerRequest {
  type: 'trigger';
  /** Without it: the latest interval that had finished at `moment`, or with no time schedule, that moment. */
  date?: number;
  moment: number;
  params?: Json;
  /** For a trigger with an id: short hashes of the id and of any params, and the date if one was named. */
  once?: { id: string; params?: string; date?: number };
}

export interface MarkRequest extends Pick<MarkOrder, 'tasks' | 'output' | 'fills'> {
  type: 'mark';
  dates: Dates[];
  mark: Mark;
}

export interface BackfillRequest {
  type: 'backfill';
  backfillId: string;
  dates: Dates;
  reprocess: Reprocess;
  reverse: boolean;
  maxActive?: number;
  intervalsPerRun?: number;
  params?: Json;
}

export interface RerunRequest {
  type: 'rerun';
  dates: Dates[];
  selection: Selection;
  /** A rerun of several dates is listed and cancelled as a backfill is. Requests with one id add up. */
  backfillId?: string;
  maxActive?: number;
}

/** Why the Schedule fired at `time`, as far as the firing itself shows. `late` is either live or a backfill. */
export interface TickRequest {
  type: 'tick';
  cause: 'live' | 'late' | 'backfill' | 'trigger';
  time: number;
}

export interface EventsRequest {
  type: 'events';
  asset: string;
  /** Together these tell a repeated delivery: `seq` rises with each event from one `source`. */
  source: string;
  events: { seq: number; event: AssetEvent }[];
}

/** From the workflow `id`, which retries an alert. With no `undelivered`, it has been delivered. */
export interface AlertNews {
  type: 'alert';
  id: string;
  undelivered?: Omit<UndeliveredAlert, 'id'>;
}

/** What people, ticks and assets ask of a keeper. */
export type Request =
  | { type: 'deploy'; deployment: Deployment }
  /** The Schedule may have been paused or resumed, or is about to get the deployment of the time `expect`. */
  | { type: 'nudge'; expect?: number }
  | { type: 'track'; tasks: string[] }
  | TriggerRequest
  | RerunRequest
  | MarkRequest
  | { type: 'cancel'; date: number }
  | { type: 'cancel_backfill'; backfillId: string }
  | { type: 'cancel_trigger'; id: string }
  | { type: 'warn'; message: string }
  | AlertNews
  | BackfillRequest
  | TickRequest
  | EventsRequest;

/** The signal `request`. A keeper applies each `id` once. */
export interface Envelope {
  /** Release 1 gave none. */
  format?: number;
  id: string;
  request: Request;
}

export interface Answer {
  refused?: string;
  /** The logical date that a trigger ran. */
  date?: number;
  /** An earlier trigger had its id, so it changed nothing. */
  repeated?: true;
  /** The keeper is handing over, and its successor will answer. */
  unread?: true;
}

export const REQUEST_SIGNAL = 'request';
export const ANSWER_QUERY = 'answer';

/** Logical dates from `from` up to, but without, `to`. */
export interface Dates {
  from: number;
  to: number;
}

export interface Mark {
  as: 'success' | 'failed';
  decision: Decision;
}

export type Reprocess = 'none' | 'failed' | 'all';

export interface UndeliveredAlert {
  /** The workflow that retries it. */
  id: string;
  /** Its run's logical date. */
  date: number;
  callback: string;
  task?: string;
  /** When it first failed. */
  since: number;
  attempts: number;
  error: string;
  /** Absent once it has been given up. */
  retryAt?: number;
}
