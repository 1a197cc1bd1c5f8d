// Once faults are off, one person does only what the manual leaves to people, and the rest must settle by itself.
import { findRun } from '../../../src/testing/system/run.js';
import { mustEnd } from './awaited.js';
import { approveAll, type Scene } from './people.js';

/** Resumes every DAG and deploys it again, which brings back a keeper or an asset that nothing else needs. */
export function takeOver({ system }: Scene): void {
  for (const [dagId, { deployment }] of system.schedules) {
    system.setPaused(dagId, false);
    // Not the pools: the runs that wait for one must bring it back.
    system.deploy([{ ...deployment.plan, pools: [] }]);
  }
}

/** For when nothing has happened for a while. Approves, and cancels the runs that wait for what may never come. */
export function unblock(scene: Scene): void {
  const { system, history } = scene;
  approveAll(scene, 'approved');
  for (const { run } of history.open) {
    const { plan, tasks } = findRun(system, run.id).readRecord();
    const isHopeless = tasks.some(({ watch }, at) => watch && !mustEnd(history, run, plan.tasks[at], watch.kind));
    if (isHopeless) system.request(run.dagId, { type: 'cancel', date: run.date });
  }
}
