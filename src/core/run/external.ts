// An attempt of a `workflow` or `activity` task is one job in three steps, which keeps its slot throughout: a worker
// gives the arguments, the driver makes the call, and a worker makes the outcome of what came back.
import { LIMITS } from '../../base/limits.js';
import { externalActivityId, type ExternalRef, type Returned } from '../../protocol/external.js';
import { externalWorkflowId } from '../../protocol/names.js';
import type { Settlement } from './driver.js';
import { takeFindings } from './findings.js';
import { idOf, instanceAt, type LiveRun } from './live-run.js';
import { noteFit } from './misfits.js';
import { settleJob } from './settle.js';
import { attemptsOf, WHOLE, type Job } from './state.js';
import { move } from './transitions.js';
import { noteUptake } from './unserved.js';
import { noteAttempt } from './writes.js';

const STANDS_ALONE: Returned = {
  error: {
    name: 'ExternalError',
    message:
      '`tempodag run` has a Temporal of its own, where no other application runs. ' +
      'Use `tempodag dev` and start that application against it, or mock this task in `simulate`.',
  },
  retryable: false,
};

/** Settles the job, unless it has given the arguments of a call that is still wanted. */
export function settleOrCall(run: LiveRun, job: Job, settlement: Settlement): void {
  if (job.external) return;
  const { result, stopped } = settlement;
  const [item = null] = job.members;
  const node = run.byId.get(job.taskId);
  const outcome = result && 'outcomes' in result ? result.outcomes[0] : undefined;
  if (outcome?.state !== 'prepared' || stopped || job.aborted || item === null || !node?.spec.external)
    return settleJob(run, job, settlement);

  const instance = instanceAt(node, item);
  noteUptake(run, job, true);
  noteFit(node);
  takeFindings(run, node, item, outcome.findings);
  noteAttempt(run, node, outcome);
  Object.assign(instance, { startedAt: outcome.startedAt, handBacks: undefined, restarted: undefined });
  const kind = node.spec.kind === 'activity' ? 'activity' : 'workflow';
  const place = { task: node.spec.id, index: item === WHOLE ? undefined : item, rerun: run.pass.run.rerun };
  const id =
    kind === 'activity'
      ? externalActivityId(job.id)
      : externalWorkflowId(idOf(run.pass), { ...place, attempt: attemptsOf(instance) });
  const ref: ExternalRef = (job.external = { ...node.spec.external, kind, id });
  if (run.pass.standalone) return takeReturn(run, job.id, STANDS_ALONE);
  run.commands.push({
    type: 'external',
    id: job.id,
    call: { ...ref, args: outcome.args, timeout: node.policy.timeout },
  });
}

/** What came back is kept with the instance, so no loss of a worker or of this job makes the call again. */
export function takeReturn(run: LiveRun, id: number, returned: Returned | undefined): void {
  const job = run.pass.jobs[id];
  if (!job?.external) return;
  job.external = undefined;
  const [item = null] = job.members;
  if (!returned || job.aborted || item === null) return settleJob(run, job, { stopped: 'aborted' });
  move(run, run.byId.get(job.taskId)!, item, 'queued').returned = returned;
  job.stage = 'granted';
  run.granted.push(job);
}

/** Whether the run has as many calls as its history has room for. */
export function isAtMostCalls({ pass, byId }: LiveRun): boolean {
  const jobs = Object.values(pass.jobs);
  const most = LIMITS.externalCallsAtOnce;
  return jobs.length >= most && jobs.filter(({ taskId }) => byId.get(taskId)?.spec.external).length >= most;
}
