// The only code that changes the state of an instance while a run goes on. It keeps the indexes in step.
import type { TaskError, TaskState } from '../../protocol/report.js';
import { leaveJob } from './jobs.js';
import { lineUp } from './lanes.js';
import { firstWith, noteTaskEnd, noteTaskStart, unwatch } from './notices.js';
import { instanceAt, isBusy, nameAt, parentResultsOf, type LiveRun } from './live-run.js';
import { attemptsOf, reallyFailed, WHOLE, type Instance } from './state.js';
import type { Node } from './node.js';

export type Ending = Pick<Instance, 'state' | 'output' | 'error' | 'reason' | 'passedOver' | 'decision' | 'endedAt'>;

export function move(run: LiveRun, node: Node, item: number, state: TaskState): Instance {
  const instance = instanceAt(node, item);
  run.busy += Number(isBusy(state)) - Number(isBusy(instance.state));
  if (item !== WHOLE) {
    node.itemCounts[instance.state]!--;
    node.itemCounts[state] = (node.itemCounts[state] ?? 0) + 1;
  }
  instance.state = state;
  return instance;
}

export function enqueue(run: LiveRun, node: Node, item: number): void {
  move(run, node, item, 'queued').queuedAt ??= run.now;
  lineUp(run, node, item);
}

/** Has its parents judged again before it goes on, since a rerun may have reopened them. */
export function reconsider(run: LiveRun, node: Node, item: number): void {
  move(run, node, item, 'pending').wakeAt = undefined;
  run.agenda.push({ node, item });
}

/** Ends a task's wait for its past. */
export function clearPast(run: LiveRun, node: Node): void {
  unwatch(run, node.record);
  node.record.cleared = true;
  node.judgedOn = undefined;
  reconsider(run, node, WHOLE);
}

export function sleepUntil(run: LiveRun, node: Node, item: number, state: TaskState, at: number): void {
  move(run, node, item, state).wakeAt = at;
  run.alarms.push({ at, node, item });
}

/** Counts an attempt, unless one is under way: after a lost worker or a sensor's check, the same one goes on. */
export function beginAttempt(run: LiveRun, node: Node, item: number, state: 'running' | 'waiting'): Instance {
  const { record, spec, policy } = node;
  const instance = move(run, node, item, state);
  noteTaskStart(run, node);
  if (!instance.tried) instance.rerun = run.pass.run.rerun;
  instance.tried = run.pass.attempted = true;
  instance.queuedAt ??= run.now;
  instance.startedAt ??= run.now;
  if (item !== WHOLE) {
    record.startedAt ??= run.now;
    record.rerun = run.pass.run.rerun;
    record.itemAttempts = Math.max(record.itemAttempts ?? 0, attemptsOf(instance));
  }
  const waits = spec.kind === 'sensor' || state === 'waiting';
  if (waits && policy.timeout !== undefined && instance.deadline === undefined) {
    instance.deadline = run.now + policy.timeout;
    run.alarms.push({ at: instance.deadline, node, item });
  }
  return instance;
}

/** An error of the engine's own, which has no stack. */
export const failure = (name: string, message: string): Ending => ({ state: 'failed', error: { name, message } });

function end(run: LiveRun, node: Node, item: number, ending: Ending): void {
  const instance = move(run, node, item, ending.state);
  leaveJob(run, instance, item);
  unwatch(run, instance);
  Object.assign(instance, ending);
  instance.endedAt = ending.endedAt ?? run.now;
  if (instance.wakeAt !== undefined) instance.wakeAt = undefined;
  if (instance.deadline !== undefined) instance.deadline = undefined;
  if (instance.returned) instance.returned = undefined;
}

/** Ends a task or item that has not ended, and puts on the agenda whatever that can affect. */
export function finish(run: LiveRun, node: Node, item: number, ending: Ending): void {
  end(run, node, item, ending);
  if (item !== WHOLE) {
    if (reallyFailed(ending)) node.record.newFailure = true;
    for (const follower of node.followers) if (follower.record.items) run.agenda.push({ node: follower, item });
    if (--node.openItems === 0) finish(run, node, WHOLE, endingOfItems(node));
    return;
  }
  run.openTasks--;
  const results = parentResultsOf(node);
  for (const child of node.children) {
    child.tally.open--;
    for (const result of results) child.tally[result]++;
    run.agenda.push({ node: child, item: WHOLE });
  }
  for (const held of node.held ?? []) run.agenda.push({ node: held, item: WHOLE });
  noteTaskEnd(run, node);
}

const WORST_FIRST = ['failed', 'cancelled', 'upstream_failed', 'success', 'skipped'] as const;

/** How a mapped task ends, once all its items have. */
export function endingOfItems(node: Node): Ending {
  const state = WORST_FIRST.find((candidate) => node.itemCounts[candidate]) ?? 'success';
  if (state === 'success') return { state };
  const first = firstWith(node, state);
  const { error, reason, passedOver, decision } = instanceAt(node, first);
  if (state !== 'failed') return { state, reason, passedOver };
  const count = `${node.itemCounts.failed} of ${node.record.items!.length} items failed`;
  const message = `${count}. ${nameAt(node, first)}: ${error?.message}`;
  return { state, error: { ...(error as TaskError), message }, decision };
}
