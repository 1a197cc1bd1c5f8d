// Reads what any release stored of a run.
import { migratePlan } from '../../protocol/migrate-plan.js';
import { migrate, type Steps } from '../../protocol/release.js';
import type { RunStart } from '../../protocol/run.js';
import { refusingDamage } from '../../protocol/stored.js';
import { withPositions } from './identities.js';
import type { RunRecord } from './packing.js';

// A Plan has a format of its own: a run may have taken one from another release.
const withPlan = <Shape extends Pick<RunStart, 'plan'>>(stored: Shape): Shape => ({
  ...stored,
  plan: migratePlan(stored.plan),
});

export const migrateStart = (start: RunStart): RunStart => withPlan(migrate('The start of this run', start, {}));

/** Format 1 kept an approval whatever ran above it afterwards. */
function withLapses({ plan, tasks }: RunRecord): RunRecord['tasks'] {
  /** By task, when it or a task above it last ended in a rerun. */
  const changedAt: number[] = [];
  return tasks.map((task, position) => {
    const { kind, parents = [] } = plan.tasks[position]!;
    const above = parents.reduce((latest, parent) => Math.max(latest, changedAt[parent]!), 0);
    changedAt.push(Math.max(above, task.rerun ? (task.endedAt ?? Infinity) : 0));
    return kind === 'approval' && task.state === 'success' && above > task.endedAt! ? { ...task, lapsed: true } : task;
  });
}

/** Format 1 did not record which code ran an item. */
const withoutVersions = (task: RunRecord['tasks'][number]): RunRecord['tasks'][number] => ({
  ...task,
  items: task.items?.map((item) =>
    Array.isArray(item) && item.length === 5 ? [item[0], item[1], item[2], item[3], item[4], null] : item,
  ),
});

const RECORD_STEPS: Steps<RunRecord> = {
  1: (record) =>
    withPositions({
      ...record,
      tasks: withLapses(record).map(withoutVersions),
      firstFormat2Rerun: record.run.rerun + 1,
    }),
};

export const migrateRecord = refusingDamage('The record of this run', (record: RunRecord): RunRecord =>
  withPlan(migrate('The record of this run', record, RECORD_STEPS)),
);
