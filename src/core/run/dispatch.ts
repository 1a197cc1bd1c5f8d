// Hands out ready work, within `maxParallel` and the slots that pools have granted.
import type { LaneKind, Work } from './driver.js';
import { isAtMostCalls } from './external.js';
import { heartbeatShare } from './heartbeat-budget.js';
import { advance, asksForKeys, firstIn, frontOf, isAtMaxParallel } from './lanes.js';
import { keyedSource } from './mapping.js';
import { summaryOf, workOf } from './requests.js';
import { handSlotOn } from './slots.js';
import { freeCapacity, instanceAt, type LiveRun } from './live-run.js';
import type { Job } from './state.js';
import { beginAttempt, move } from './transitions.js';
import { isUnserved, takeWithin } from './unserved.js';
import type { Lane, Node } from './node.js';
import { openLine } from './lines.js';
import { compareRanks, type Rank } from '../../protocol/pool.js';

/** A run shows a pool only the head of its queue: enough to fill every slot, within these bounds. */
const CLAIMS = { least: 16, most: 200 };

function mayClaim(run: LiveRun, pool: string, priority: number): boolean {
  const wanted = Math.min(CLAIMS.most, Math.max(CLAIMS.least, run.poolSizes.get(pool)?.slots ?? 0), freeCapacity(run));
  let ahead = 0;
  for (const { claim } of run.claiming) if (claim!.pool === pool && claim!.priority >= priority) ahead++;
  return ahead < wanted;
}

/** Work never overlaps an unwanted attempt of its own task. */
function isHeldUp(run: LiveRun, node: Node): boolean {
  if (isAtMaxParallel(node)) return true;
  for (const job of run.unwantedJobs) if (job.taskId === node.spec.id) return true;
  return false;
}

/** A task that is held up steps out of the lane, so that those behind it go on. */
function firstFree(run: LiveRun, lane: Lane): Node | undefined {
  for (let node = frontOf(lane); node; node = frontOf(lane)) {
    if (!isHeldUp(run, node)) return node;
    lane.nodes.pop();
    node.steppedOutOf = lane;
  }
  return undefined;
}

const rankOf = (node: Node): Rank => ({
  priority: node.policy.priority,
  since: instanceAt(node, firstIn(node)).queuedAt!,
});

function nextToServe(run: LiveRun, accepts: (kind: LaneKind) => boolean): { lane: Lane; node: Node } | undefined {
  // A teardown waits for all that was aborted to stop.
  if (run.pass.halt && run.unwantedJobs.size > 0) return undefined;
  let best: { lane: Lane; node: Node } | undefined;
  for (const lane of run.lanes.values()) {
    const node = firstFree(run, lane);
    if (!node || (best && compareRanks(rankOf(node), rankOf(best.node)) >= 0)) continue;
    if (lane.pool !== undefined && (isUnserved(run, lane.queue) || !mayClaim(run, lane.pool, node.policy.priority)))
      continue;
    if (lane.external && isAtMostCalls(run)) continue;
    if (accepts(lane)) best = { lane, node };
  }
  return best;
}

/** An instance that has lost a process travels alone, so that it cannot take others with it again. */
function formJob(run: LiveRun, lane: Lane, node: Node): Job {
  const members: number[] = [];
  const job: Job = { id: ++run.pass.counter, taskId: node.spec.id, members, stage: 'claiming' };
  if (asksForKeys(node, firstIn(node))) job.keysOf = keyedSource(run, node);
  const rate = lane.pool === undefined ? undefined : run.poolSizes.get(lane.pool)?.rate;
  const most = Math.min(node.spec.batch ?? 1, rate?.count ?? Infinity);
  node.jobs++;
  do {
    const instance = instanceAt(node, firstIn(node));
    if (instance.losses && members.length > 0) break;
    instance.job = job.id;
    members.push(firstIn(node));
    advance(lane, node);
    if (instance.losses) break;
  } while (members.length < most && frontOf(lane) === node);
  return (run.pass.jobs[job.id] = job);
}

function claimSlot(run: LiveRun, node: Node, job: Job, pool: string): void {
  const members = job.members as number[];
  const since = instanceAt(node, members[0]!).queuedAt!;
  job.claim = { pool, task: summaryOf(node, members), priority: node.policy.priority, since };
  run.claiming.add(job);
  run.changedPools.add(pool);
}

function send(run: LiveRun, job: Job): Work {
  const node = run.byId.get(job.taskId)!;
  job.stage = 'sent';
  job.build = run.pass.plan.build;
  if (!node.record.items) node.record.ranAs = undefined;
  job.heartbeatBytes = heartbeatShare(run, node, job);
  for (const item of job.members as number[]) {
    if (job.keysOf === undefined) beginAttempt(run, node, item, 'running');
    else move(run, node, item, 'running');
  }
  const work = workOf(run, node, job);
  if (work.request.type === 'attempt') work.request.line = openLine(run, job, node);
  return { ...work, takeWithin: takeWithin(run, job) };
}

/** The next job that may start. Work that holds a pool's slot is never held back. */
export function nextJob(run: LiveRun, accepts: (kind: LaneKind) => boolean): Work | undefined {
  for (let job = run.granted.shift(); job; job = run.granted.shift()) if (run.pass.jobs[job.id]) return send(run, job);
  while (freeCapacity(run) > 0) {
    const next = nextToServe(run, accepts);
    if (!next) break;
    const job = formJob(run, next.lane, next.node);
    if (next.lane.pool === undefined) {
      run.active++;
      return send(run, job);
    }
    claimSlot(run, next.node, job, next.lane.pool);
  }
  const successor = handSlotOn(run);
  return successor && send(run, successor);
}
