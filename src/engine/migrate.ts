// Reads what any release stored of a run.
import { migratePlan } from '../plan/migrate.js';
import { migrate } from '../protocol/release.js';
import type { RunStart } from '../protocol/run.js';
import type { RunRecord } from './packing.js';

// A Plan has a format of its own: a run may have taken one from another release.
const withPlan = <Shape extends Pick<RunStart, 'plan'>>(stored: Shape): Shape => ({
  ...stored,
  plan: migratePlan(stored.plan),
});

export const migrateStart = (start: RunStart): RunStart => withPlan(migrate('The start of this run', start, {}));

export const migrateRecord = (record: RunRecord): RunRecord => withPlan(migrate('The record of this run', record, {}));
