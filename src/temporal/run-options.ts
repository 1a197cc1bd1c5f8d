import type { Plan } from '../protocol/plan.js';
import { taskQueue } from '../protocol/names.js';
import { RELEASE_MEMO } from '../protocol/release.js';
import { MEMO_KEY, type RunMemo, type RunStart, idOfRun } from '../protocol/run.js';

const MANY_TASKS = 500;

const mayGrowLong = ({ tasks }: Plan): boolean =>
  tasks.length > MANY_TASKS || tasks.some(({ each, kind }) => each !== undefined || kind === 'sensor');

/** How a pass of a run is started in Temporal. */
export function runOptions({ project, plan, run }: RunStart) {
  const memo: RunMemo = { pass: run.rerun, rerun: run.rerun, version: plan.version, build: plan.build };
  return {
    workflowId: idOfRun(run),
    taskQueue: taskQueue(project),
    memo: { [MEMO_KEY]: memo, ...RELEASE_MEMO },
    // A worker that takes over must replay the history within this, or it tries for ever. It is also how long a run
    // stalls if its worker dies in the middle of a workflow task, so short histories keep Temporal's default.
    workflowTaskTimeout: mayGrowLong(plan) ? 30_000 : 10_000,
  };
}
