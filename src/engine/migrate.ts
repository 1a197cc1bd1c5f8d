// Reads what any release stored of a run.
import { migratePlan } from '../plan/migrate.js';
import { migrate, type Steps } from '../protocol/release.js';
import type { RunStart } from '../protocol/run.js';
import type { RunRecord } from './packing.js';

// A Plan has a format of its own: a run may have taken one from another release.
const withPlan = <Shape extends Pick<RunStart, 'plan'>>(stored: Shape): Shape => ({
  ...stored,
  plan: migratePlan(stored.plan),
});

export const migrateStart = (start: RunStart): RunStart => withPlan(migrate('The start of this run', start, {}));

const RECORD_STEPS: Steps<RunRecord> = {
  1: (record) => ({ ...record, firstFormat2Rerun: record.run.rerun + 1 }),
};

export const migrateRecord = (record: RunRecord): RunRecord =>
  withPlan(migrate('The record of this run', record, RECORD_STEPS));
