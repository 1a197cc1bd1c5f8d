// Which tasks may follow a job's own in its activity, and what the run makes of those that did.
import { LINE } from '../../protocol/line.js';
import { wiringsOf } from '../../protocol/wiring.js';
import type { Follower, Passed } from '../../protocol/work.js';
import type { Settlement } from './driver.js';
import { haltEnding } from './halt.js';
import { hasRoomForLine } from './heartbeat-budget.js';
import { queueOf } from './lanes.js';
import type { LiveRun } from './live-run.js';
import type { Node } from './node.js';
import { inlineLimitOf } from './outputs.js';
import { sharedInputs } from './requests.js';
import { settleJob } from './settle.js';
import { attemptsOf, type Job, WHOLE } from './state.js';
import { beginAttempt, finish } from './transitions.js';

/** It needs nothing of the run to start, and no process of its own. */
function isPlain({ spec, policy, record }: Node): boolean {
  const runsCode = ['task', 'shell', 'python'].includes(spec.kind ?? 'task');
  const isSpecial = spec.each ?? spec.teardown ?? spec.isolate ?? policy.pool ?? record.losses ?? record.refusal;
  return runsCode && isSpecial === undefined;
}

/** Its one child, if its success is all that the child waits for, and nobody else must hear of that first. */
function followerOf(run: LiveRun, node: Node): Node | undefined {
  const [child, other] = node.children;
  if (!child || other || node.spec.produces || run.tracked.has(node.spec.id)) return undefined;
  const { spec, record, parents } = child;
  const waits = spec.rule ?? spec.when ?? spec.previous ?? spec.dependsOnPast ?? spec.removed ?? child.approvals;
  // A job that a rerun has stopped may still be running the child.
  const isFresh = record.state === 'pending' && !record.tried && child.jobs === 0;
  return parents.length === 1 && !waits && isFresh && isPlain(child) && queueOf(child) === queueOf(node)
    ? child
    : undefined;
}

const wasShort = ({ record: { startedAt = -Infinity, endedAt = Infinity } }: Node): boolean =>
  endedAt - startedAt < LINE.lastsMs;

/**
 * Gives a job that is being sent its followers. After a long task there are none, so a DAG of those sends nothing in
 * vain. Under `maxParallel`, a task of higher priority might be next.
 */
export function openLine(run: LiveRun, job: Job, first: Node): Follower[] | undefined {
  const { plan, halt } = run.pass;
  if (!run.formsLines || halt || plan.maxParallel !== undefined) return undefined;
  if (!isPlain(first) || !first.parents.every(wasShort)) return undefined;
  const nodes: Node[] = [];
  for (let node = followerOf(run, first); node && nodes.length < LINE.mostTasks - 1; node = followerOf(run, node))
    nodes.push(node);
  if (nodes.length === 0 || !hasRoomForLine(run)) return undefined;
  job.line = nodes.map(({ spec }) => spec.id);
  job.heartbeatBytes = LINE.bytes;
  return nodes.map((node) => ({
    taskId: node.spec.id,
    wiring: wiringsOf(plan).get(node.spec.id)!,
    attempt: attemptsOf(node.record) + 1,
    inputs: sharedInputs(run, node),
    timeout: node.policy.timeout,
    inlineLimit: inlineLimitOf(run, node),
  }));
}

/** Ends the job's task, and gives the job to the next. */
function moveOn(run: LiveRun, job: Job, { outcome, version }: Passed, next: Node): void {
  settleJob(run, job, { result: { outcomes: [outcome], version } });
  job.taskId = next.spec.id;
  job.passed = (job.passed ?? 0) + 1;
  run.pass.jobs[job.id] = job;
  run.active++;
  next.jobs++;
  if (job.aborted) run.unwantedJobs.add(job);
  Object.assign(next.record, { job: job.id, ranAs: undefined, queuedAt: outcome.endedAt, startedAt: outcome.endedAt });
  beginAttempt(run, next, WHOLE, 'running');
}

/** From here on it is the job of one task, which is the first that has not `passed`. */
export function closeLine(run: LiveRun, job: Job, passed: Passed[] = []): void {
  const followers = job.line?.map((id) => run.byId.get(id)!);
  if (!followers) return;
  job.line = job.heartbeatBytes = undefined;
  if (job.members.includes(null)) return;
  followers.forEach((node, position) => {
    if (passed[position]) moveOn(run, job, passed[position], node);
    else if (run.pass.halt) finish(run, node, WHOLE, haltEnding(run));
  });
}

/**
 * How the job ended for the task that it now has. A worker that never heard that Temporal took its heartbeat has not
 * begun that task, and reports the one before.
 */
export function settlementInLine(run: LiveRun, job: Job, settlement: Settlement): Settlement {
  const { result } = settlement;
  if (!result || !('outcomes' in result)) {
    closeLine(run, job);
    return settlement;
  }
  closeLine(run, job, result.passed);
  const [reached, { passed = [] }] = [job.passed ?? 0, result];
  if (passed.length === reached) return settlement;
  // The worker is ahead only if it was not the one that closed the line. A reset repeats old signals.
  const own = passed[reached];
  return own ? { result: { outcomes: [own.outcome], version: own.version } } : { stopped: 'aborted' };
}
