import { lineUp } from './lanes.js';
import { watch } from './notices.js';
import { indexesOf, instanceAt, isBusy, positionsOf, type LiveRun } from './live-run.js';
import { WHOLE } from './state.js';

/** Rebuilds every index from the pass, and puts each task that is pending on the agenda. */
export function restore(run: LiveRun): void {
  Object.assign(run, indexesOf(run.pass));
  for (const node of run.nodes) {
    run.agenda.push({ node, item: WHOLE });
    for (const item of positionsOf(node)) {
      const instance = instanceAt(node, item);
      if (isBusy(instance.state)) run.busy++;
      if (instance.state === 'queued') lineUp(run, node, item);
      if (instance.watch) watch(run, node, item);
      for (const at of [instance.deadline, instance.wakeAt]) if (at !== undefined) run.alarms.push({ at, node, item });
    }
  }
  for (const job of Object.values(run.pass.jobs)) {
    if (job.stage === 'claiming') run.claiming.add(job);
    if (job.stage === 'granted') run.granted.push(job);
    if (job.aborted || job.members.includes(null)) run.unwantedJobs.add(job);
    if (job.claim) run.changedPools.add(job.claim.pool);
  }
  for (const call of Object.values(run.pass.calls)) {
    if (call.dueAt !== undefined && !run.calling.has(call.id)) run.alarms.push({ at: call.dueAt, call });
  }
}
