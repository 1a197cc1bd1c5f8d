// What a run tells its keeper of what it has read and changed.
import { type Guard, keyOfRead, outputSubject, subjectOf, waitsOf, WHOLE_RUN } from '../../protocol/reads.js';
import type { PlanTask } from '../../protocol/plan.js';
import type { Reading, RunProgress } from '../../protocol/run.js';
import type { Accepted, Instance, PassState, TaskRecord } from './state.js';

/** They are kept in the ledger, for the preview of a repair. */
const KEYED_TOLD = 20;

/** A wait that failed or was marked has read nothing. Format 1 kept no stamps. */
export function acceptedBy(spec: PlanTask, { state, decision, accepted }: TaskRecord<unknown>): Accepted[] {
  if (!spec.waitFor) return accepted ?? [];
  if (state !== 'success' || decision) return [];
  return accepted ?? waitsOf(spec).map((wait) => ({ read: keyOfRead(wait), stamp: 0 }));
}

function guardsOf({ tasks, params, firstFormat2Rerun }: PassState<unknown>): Guard[] {
  const isMarked = (instance: unknown) => (instance as Instance).decision?.action === 'marked';
  const guards: Record<Exclude<Guard, 'expired'>, unknown> = {
    marked: tasks.some((task) => isMarked(task) || task.items?.some(isMarked)),
    params: params !== undefined && JSON.stringify(params) !== '{}',
    format_1: tasks.some(({ rerun = Infinity }) => rerun < firstFormat2Rerun),
  };
  return Object.entries(guards).flatMap(([guard, holds]) => (holds ? (guard as Guard) : []));
}

function behindOf({ plan, tasks }: PassState<unknown>, tracked: string[]): Reading['behind'] {
  const cause = tasks.find(({ behind }) => behind?.sure)?.behind?.cause;
  if (!cause) return undefined;
  const below: boolean[] = [];
  for (const [position, { parents = [] }] of plan.tasks.entries()) {
    below.push(tasks[position]!.behind?.sure ?? parents.some((parent) => below[parent]));
  }
  const wanted = new Set(tracked);
  return { cause, spared: plan.tasks.flatMap(({ id }, position) => (wanted.has(id) && !below[position] ? id : [])) };
}

/** Undefined if there is nothing to tell. Only a run that has ended or is idle is repaired, so only that has guards. */
export function readingOf(pass: PassState<unknown>, tracked: string[]): Reading | undefined {
  const { plan, tasks, outcome, idle } = pass;
  const stamps: Reading['stamps'] = {};
  for (const { read, stamp } of plan.tasks.flatMap((spec, position) => acceptedBy(spec, tasks[position]!))) {
    stamps[read] = Math.min(stamp, stamps[read] ?? stamp);
  }
  const hasRead = Object.keys(stamps).length > 0;
  const guards = (outcome ?? idle) ? guardsOf(pass).filter((guard) => hasRead || guard !== 'format_1') : [];
  const keyed =
    hasRead || plan.intervalsPerRun
      ? plan.tasks.filter((_, position) => tasks[position]!.usedKey).map(({ id }) => id)
      : [];
  const behind = behindOf(pass, tracked);
  if (!hasRead && guards.length + keyed.length === 0 && !behind) return undefined;
  return {
    stamps,
    ...(guards.length > 0 && { guards }),
    ...(keyed.length > 0 && { keyed: keyed.slice(0, KEYED_TOLD) }),
    ...(behind && { behind }),
  };
}

/** A task's count is told with its outcome, so that no wait for it is released before its readers have heard. */
export function writesOf({ writes = {}, outcome }: PassState<unknown>, ended: string[]): RunProgress['writes'] {
  const told = new Set([...ended.flatMap((id) => [subjectOf(id), outputSubject(id)]), ...(outcome ? [WHOLE_RUN] : [])]);
  const counts = Object.entries(writes).filter(([subject]) => told.has(subject));
  return counts.length > 0 ? Object.fromEntries(counts) : undefined;
}
