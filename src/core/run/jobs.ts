import { lineUp, stepBackIn } from './lanes.js';
import { instanceAt, type LiveRun } from './live-run.js';
import type { Instance, Job } from './state.js';

export const tokenOf = ({ id, claim }: Job): number => claim?.token ?? id;

export function dropJob(run: LiveRun, job: Job): void {
  delete run.pass.jobs[job.id];
  run.claiming.delete(job);
  run.unwantedJobs.delete(job);
  const node = run.byId.get(job.taskId);
  if (node) node.jobs--;
  stepBackIn(node);
  if (job.stage !== 'claiming') run.active--;
  if (!job.claim) return;
  run.changedPools.add(job.claim.pool);
  if (job.stage !== 'claiming') run.poolUses.get(job.claim.pool)?.freed.push(tokenOf(job));
}

/** Gives up a job that has not been sent. Its members are queued again. */
export function withdraw(run: LiveRun, job: Job): void {
  dropJob(run, job);
  const node = run.byId.get(job.taskId)!;
  for (const item of job.members) {
    if (item === null) continue;
    instanceAt(node, item).job = undefined;
    lineUp(run, node, item);
  }
}

/** The job keeps its slots until it has settled, so that no other work overlaps it. */
export function abort(run: LiveRun, job: Job): void {
  if (job.aborted) return;
  job.aborted = true;
  run.unwantedJobs.add(job);
  run.commands.push({ type: 'abort', id: job.id });
}

/** Takes an instance out of its job, if it has one. What the job reports of it is then ignored. */
export function leaveJob(run: LiveRun, instance: Instance, item: number): void {
  const job = instance.job === undefined ? undefined : run.pass.jobs[instance.job];
  instance.job = undefined;
  if (!job) return;
  job.members[job.members.indexOf(item)] = null;
  if (job.stage !== 'sent') return withdraw(run, job);
  run.unwantedJobs.add(job);
  if (job.members.every((member) => member === null)) abort(run, job);
}
