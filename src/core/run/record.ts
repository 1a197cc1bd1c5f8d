// What others may learn from a record, which is otherwise opaque to them.
import type { Plan } from '../../protocol/plan.js';
import { FORMAT } from '../../protocol/release.js';
import type { RunProgress, Selection, TrackedOutcome, WaitingApproval } from '../../protocol/run.js';
import { refusingDamage } from '../../protocol/stored.js';
import { firstPass } from './begin.js';
import { admit, targetsOf } from './marks.js';
import { findInstance, lookUp, splitName } from './names.js';
import { consumerOf } from './needs.js';
import { pack, type RunRecord, unpack } from './packing.js';
import { abandon, adoptPlan } from './reopen.js';
import { type LiveRun, nameAt, runOf } from './live-run.js';
import { isBoundToStick } from './moving.js';
import { isStuck, partWhere, reopenedByRerun } from './selection.js';
import { hasEnded, type PassState, WHOLE } from './state.js';
import { readingOf, writesOf } from './reading.js';

export type { RunRecord };

/** They are kept in the keeper's memo, for each open run. */
const APPROVALS_TOLD = { most: 5, characters: 120 };

function waitingApprovals({ plan, tasks }: PassState<unknown>): WaitingApproval[] {
  return plan.tasks
    .flatMap(({ id, kind }, position) => {
      const { state, message } = tasks[position]!;
      if (kind !== 'approval' || state !== 'waiting') return [];
      const line = message?.trim().replace(/\s+/g, ' ');
      if (!line) return { task: id };
      const { characters } = APPROVALS_TOLD;
      return { task: id, message: line.length > characters ? `${line.slice(0, characters - 1)}…` : line };
    })
    .slice(0, APPROVALS_TOLD.most);
}

/** Where the pass stands, with the outcomes of those of `tasks` that have ended. */
export function progressOf(record: PassState<unknown>, tasks: string[]): RunProgress {
  const { plan, pass, serial, run, applied, outcome, stalled = false, idle, lent } = record;
  const wanted = new Set(tasks);
  const outcomes = plan.tasks.flatMap(({ id }, position): [string, TrackedOutcome][] => {
    const { state } = record.tasks[position]!;
    if (!wanted.has(id) || !hasEnded(state)) return [];
    return [[id, state === 'success' || state === 'skipped' ? state : 'failed']];
  });
  const { logicalDate, intervals, rerun } = run;
  const writes = writesOf(
    record,
    outcomes.map(([id]) => id),
  );
  const reading = readingOf(record, tasks);
  const progress = {
    logicalDate,
    ...(intervals && { intervals }),
    pass,
    serial,
    rerun,
    applied,
    tasks: Object.fromEntries(outcomes),
    stalled,
    ...(idle && { idle }),
    ...(lent && { lent }),
    ...(writes && { writes }),
    ...(reading && { reading }),
  };
  if (outcome) return { ...progress, outcome, ...(record.warned && { warned: true }) };
  const approvals = waitingApprovals(record);
  if (approvals.length > 0) Object.assign(progress, { approvals });
  return stalled ? { ...progress, stalledOn: record.tasks.flatMap(({ watch }) => watch?.token ?? []) } : progress;
}

/** Reads a record without changing it. */
export const readRecord = refusingDamage('The record of this run', (record: RunRecord): LiveRun =>
  runOf(unpack(record)),
);

/** The record of a pass that was terminated at `endedAt`: it counts as cancelled, unless it had already ended. */
export function asTerminated(record: RunRecord, endedAt: number, error = 'It was terminated in Temporal.'): RunRecord {
  if (record.outcome) return record;
  const run = runOf(unpack(record), endedAt);
  abandon(run);
  const ending = { outcome: 'cancelled', endedAt, error } as const;
  return pack({ ...run.pass, ...ending, serial: record.serial + 1, stalled: undefined });
}

const NO_RUN = { logicalDate: 0, interval: { start: 0, end: 0 }, timezone: 'UTC', kind: 'manual', rerun: 0 } as const;

/** A copy of the run for trying things on. With no record, it has yet to begin. */
function trialRun(plan: Plan, record: RunRecord | undefined): LiveRun {
  if (record) return runOf({ ...unpack(record), jobs: {} });
  const start = { format: FORMAT, project: '', plan, run: { ...NO_RUN, dagId: plan.id }, tracked: [], orders: [] };
  return runOf(firstPass(start, undefined, 0));
}

export interface MarkPreview {
  /** For each task, the first instance that would have no output for a `consumer` that needs one. */
  lacking: { name: string; consumer: string; isList: boolean }[];
  /** How many items the first that is named has, if it is a whole task with some. */
  itemCount?: number;
}

/** What marking these as a success would leave out. Throws as `previewRerun` does. `plan` is the latest deploy's. */
export function previewMark(plan: Plan, record: RunRecord | undefined, tasks: string[]): MarkPreview {
  const run = trialRun(plan, record);
  admit(run, tasks, plan);
  const refs = tasks.map((name) => findInstance(run, record ? name : splitName(name).id));
  const spared = new Set(refs.flatMap(({ node, item }) => (item === WHOLE ? node : [])));
  const names = refs.map(({ node, item }) => nameAt(node, item));
  const bare = targetsOf(run, { type: 'mark', tasks: names, as: 'success' }).filter(({ output }) => !output);
  const lacking = [...new Map(bare.toReversed().map(({ node, item }) => [node, item]))].flatMap(([node, item]) => {
    const consumer = consumerOf(run, node, spared)?.spec.id;
    const isList = item === WHOLE && (node.spec.each !== undefined || node.followers.length > 0);
    return consumer === undefined ? [] : { name: nameAt(node, item), consumer, isList };
  });
  const [first] = refs;
  return { lacking, itemCount: (first?.item === WHOLE && first.node.record.items?.length) || undefined };
}

/** Whether the run cannot finish on the code of `plan`. `rerun --failed` then moves it, even with nothing to redo. */
export function mustMove(plan: Plan, record: RunRecord): boolean {
  const deployed = new Set(plan.tasks.map(({ id }) => id));
  if (record.outcome === 'success') return false;
  const run = readRecord(record);
  const isStuckOnRemoved = run.nodes.some((node) => !deployed.has(node.spec.id) && partWhere(node, 'all', isStuck));
  return isStuckOnRemoved || isBoundToStick(run, plan);
}

/**
 * The tasks and items that a rerun on `plan` would redo, parents first. With no record, that is every task.
 * Throws `TempodagError('not_found')` for a task or item that does not exist.
 */
export function previewRerun(plan: Plan, record: RunRecord | undefined, selection: Selection): string[] {
  const run = trialRun(plan, record);
  const known = new Set(record?.plan.tasks.map(({ id }) => id));
  adoptPlan(run, plan);
  for (const name of selection.tasks) findInstance(run, record ? name : splitName(name).id);
  const { parts } = reopenedByRerun(run, selection);
  // New tasks run with a rerun, but are no reason for one.
  const isIdle = parts.size === 0 && !(selection.failed && record && mustMove(plan, record));
  if (record && isIdle && (record.outcome ?? 'success') === 'success') return [];
  return run.nodes.flatMap((node) => {
    const part = known.has(node.spec.id) ? (parts.get(node) ?? new Set<number>()) : 'all';
    if (part === 'all' || (part.size > 1 && part.size === node.record.items?.length)) return node.spec.id;
    return [...part].sort((a, b) => a - b).map((item) => nameAt(node, item));
  });
}

/** Leaves out the items that this run does not have. */
export function namesIn(record: RunRecord, names: string[]): string[] {
  const run = readRecord(record);
  return names.filter((name) => splitName(name).key === undefined || lookUp(run, name));
}
