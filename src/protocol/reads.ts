// What a run takes from other runs. It is stale once one of these has changed.
import type { OnChange, PlanTask } from './plan.js';

/** A `waitFor` on one DAG. With no `dag`, it is a `previous()` of the run's own. */
export interface Read {
  dag?: string;
  task?: string;
  lookback?: number;
  /** Default `rerun`. */
  onChange?: OnChange;
}

/** Ledgers and records name a read by this. Ids hold no slash. */
export const keyOfRead = ({ dag = '', task = '', lookback = 0 }: Read): string => `${dag}/${task}/${lookback}`;

export function readOfKey(key: string): Read {
  const [dag, task, lookback] = key.split('/');
  return { dag: dag || undefined, task: task || undefined, lookback: Number(lookback ?? 0) };
}

/** Stands where the key of a read does, for what tasks took from tasks of their own run. */
export const OWN_TASKS = '';

export function waitsOf({ waitFor }: Pick<PlanTask, 'waitFor'>): (Read & { dag: string })[] {
  return waitFor ? [waitFor.dag].flat().map((dag) => ({ ...waitFor, dag })) : [];
}

export const readsOf = (spec: PlanTask): Read[] =>
  spec.previous?.map(({ task, onChange }) => ({ task, onChange })) ?? waitsOf(spec);

/** What can change in a run: all of it, the data that one task wrote, or one task's output. */
export type Subject = string;

export const WHOLE_RUN: Subject = '*';
export const subjectOf = (task: string | undefined): Subject => (task === undefined ? WHOLE_RUN : `:${task}`);
export const outputSubject = (task: string): Subject => `=${task}`;

/** Why a run may not repair itself. */
export type Guard = 'marked' | 'params' | 'format_1' | 'expired';

/** Why tasks were not run again after their parents: `rerun --only`, or their `idempotencyKey`. */
export type LeftBehind = 'only' | 'key';
