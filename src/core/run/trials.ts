// Tries a rerun or a mark on a copy of a run, to say beforehand what would follow from it.
import type { MarkOrder } from '../../protocol/mark.js';
import type { Plan } from '../../protocol/plan.js';
import { FORMAT } from '../../protocol/release.js';
import type { RunOrder, Selection } from '../../protocol/run.js';
import { instanceAt, type LiveRun } from './live-run.js';
import { lookUp } from './names.js';
import type { RunRecord } from './packing.js';
import { apply, resumeRun, startRun } from './run.js';
import { hasEnded } from './state.js';

function afterOrder(plan: Plan, original: RunRecord, order: RunOrder): LiveRun {
  const record = JSON.parse(JSON.stringify(original)) as RunRecord;
  const { project, run, endedAt, startedAt, outcome, halt } = record;
  if (outcome ?? halt) {
    return startRun({ format: FORMAT, project, plan, run, tracked: [], orders: [order] }, record, endedAt ?? startedAt);
  }
  const open = resumeRun(record, startedAt);
  apply(open, { type: 'orders', orders: [order], plan }, startedAt);
  return open;
}

export interface Blocked {
  task: string;
  reason: string;
}

/** Those of `picked`, the tasks and items that a rerun reopens, that their parents would at once keep from running. */
export function blockedInRerun(plan: Plan, record: RunRecord, selection: Selection, picked: string[]): Blocked[] {
  const run = afterOrder(plan, record, { type: 'rerun', seq: record.applied + 1, rerun: record.run.rerun, selection });
  return picked.flatMap((task) => {
    const ref = lookUp(run, task);
    const { passedOver, reason = '' } = ref ? instanceAt(ref.node, ref.item) : {};
    return passedOver ? { task, reason } : [];
  });
}

/** The tasks that had ended, or were waiting for these, and that a mark of tasks would set going. Parents first. */
export function followersOfMark(plan: Plan, record: RunRecord, order: MarkOrder): string[] {
  const before = new Map(record.plan.tasks.map(({ id }, position) => [id, record.tasks[position]!.state]));
  const { nodes } = afterOrder(plan, record, { ...order, seq: record.applied + 1 });
  const below = new Set(order.tasks.map((name) => name.split('[')[0]!.trim()));
  return nodes.flatMap(({ spec: { id }, record: { state }, parents }) => {
    const was = before.get(id) ?? 'pending';
    const isBelow = parents.some(({ spec }) => below.has(spec.id));
    if (isBelow) below.add(id);
    return !hasEnded(state) && (hasEnded(was) || (isBelow && was === 'pending')) ? id : [];
  });
}
