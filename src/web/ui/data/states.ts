import { BY_URGENCY } from '../../urgency.js';
import type { RunReport, TaskReport, TaskState } from './types.js';

/** Every run state is also a task state. The others are only shown. */
export type State = TaskState | 'missing' | 'cancelling' | 'allowed_failure' | 'blocked' | 'stale';
export type Counts = Partial<Record<State, number>>;

export const stateName = (state: State): string => state.replaceAll('_', ' ');

/** The state that a run or a task is shown in. A stale success is not green. */
export function shownState(of: {
  state: TaskState;
  cancelling?: true;
  failureAllowed?: boolean;
  stale?: unknown;
}): State {
  if (of.cancelling) return 'cancelling';
  if (of.failureAllowed) return 'allowed_failure';
  return of.stale && of.state === 'success' ? 'stale' : of.state;
}

export const isOpen = (state: State): boolean =>
  ['pending', 'queued', 'running', 'up_for_retry', 'waiting', 'cancelling'].includes(state);

const ORDER: State[] = [
  'failed',
  'blocked',
  'missing',
  'stale',
  'cancelling',
  'allowed_failure',
  ...BY_URGENCY.slice(1),
];

/** The states that occur, the most urgent first. */
export const statesIn = (counts: Counts): State[] => ORDER.filter((state) => counts[state]);

export const totalOf = (counts: Counts): number => Object.values(counts).reduce((sum, count) => sum + count, 0);

export function countStates(states: State[]): Counts {
  const counts: Counts = {};
  for (const state of states) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

export const describeCounts = (counts: Counts): string =>
  statesIn(counts)
    .map((state) => `${formatCount(counts[state]!)} ${stateName(state)}`)
    .join(', ');

export const formatCount = (count: number): string => count.toLocaleString('en');
export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** A task may be called `constructor`. */
export const own = <Value>(byTask: Record<string, Value>, id: string): Value | undefined =>
  Object.hasOwn(byTask, id) ? byTask[id] : undefined;

export const tasksIn = (run: RunReport, state: State): [string, TaskReport][] =>
  Object.entries(run.tasks).filter(([, task]) => shownState(task) === state);
