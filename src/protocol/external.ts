// Calls to another Temporal application: one attempt of a `workflow` or `activity` task.
import type { Json } from '../base/json.js';
import type { ExternalTarget } from './plan.js';
import type { TaskError } from './report.js';

export type ExternalKind = 'workflow' | 'activity';

/** A call that has been decided on. */
export interface ExternalRef extends ExternalTarget {
  kind: ExternalKind;
  /** The workflow's id, or the activity's within its run. */
  id: string;
}

export interface ExternalCall extends ExternalRef {
  args: Json[];
  /** Milliseconds. The driver enforces it. */
  timeout?: number;
}

/** How a call ended. With neither `error` nor `result`, it returned nothing. */
export type Returned = { result?: Json } | { error: TaskError; retryable: boolean };

/** What keeps the other application from getting on with a call. */
export interface ExternalTrouble {
  cause: 'no_worker' | 'unknown_task';
  /** A clause, and the fix. */
  text: string;
}

/** How long a call that was told to stop is waited for. Nothing can make the other application stop. */
export const EXTERNAL_GRACE_MS = 30_000;

const ACTIVITY_PREFIX = 'external-';
export const externalActivityId = (job: number): string => `${ACTIVITY_PREFIX}${job}`;
export const isExternalActivity = (activityId: string): boolean => activityId.startsWith(ACTIVITY_PREFIX);

export const nameOfCall = ({ kind, type }: Pick<ExternalRef, 'kind' | 'type'>): string => `the ${kind} "${type}"`;
