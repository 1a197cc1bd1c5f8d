// What the run tells others: observers, assets, keepers and callbacks.
import type { TaskState } from '../../protocol/report.js';
import { idOf, instanceAt, type LiveRun } from './live-run.js';
import { attemptsOf, type Call, type Instance, type OpenWatch, type PassState, reallyFailed, WHOLE } from './state.js';
import type { Node } from './node.js';
import type { Watch } from '../../protocol/run.js';
import { noteResult } from './writes.js';
import { lookbackFrom } from '../../timetable/lookback.js';

export const iso = (time: number): string => new Date(time).toISOString();

export const isoInterval = ({ run: { interval } }: PassState) => ({
  start: iso(interval.start),
  end: iso(interval.end),
});

function observed({ pass, now }: LiveRun, produces: string[] = []) {
  const { project, run, startedAt: runStartedAt, plan } = pass;
  return { project, run, runStartedAt, at: now, consumes: plan.onAssets?.assets ?? [], produces };
}

export function noteRun(run: LiveRun, error?: string): void {
  const { outcome } = run.pass;
  const producers = outcome ? run.nodes.filter(({ record }) => record.state === 'success') : run.nodes;
  const common = observed(run, [...new Set(producers.flatMap(({ spec }) => spec.produces ?? []))]);
  run.commands.push({
    type: 'observe',
    observation: outcome ? { type: 'run_ended', state: outcome, error, ...common } : { type: 'run_started', ...common },
  });
}

export function noteTaskStart(run: LiveRun, { spec, record }: Node): void {
  if (record.beganAt !== undefined) return;
  const task = { taskId: spec.id, beganAt: (record.beganAt = run.now), ...observed(run, spec.produces) };
  run.commands.push({ type: 'observe', observation: { type: 'task_started', ...task } });
}

export function observeTaskEnd(run: LiveRun, { spec, record }: Node, state: TaskState): void {
  const { beganAt, error } = record;
  const startedAt = record.firstStartedAt ?? record.startedAt;
  const task = { taskId: spec.id, beganAt, ...observed(run, state === 'success' ? spec.produces : []) };
  record.beganAt = undefined;
  run.commands.push({ type: 'observe', observation: { type: 'task_ended', state, startedAt, error, ...task } });
}

export function noteTaskEnd(run: LiveRun, node: Node): void {
  const { spec, record } = node;
  const { state } = record;
  observeTaskEnd(run, node, state);
  noteResult(run, node);
  if (run.tracked.has(spec.id) || spec.kind === 'approval' || record.accepted) run.progressed = true;
  if (state === 'success') announce(run, node);
  const isNews = !record.items || record.newFailure;
  record.newFailure = undefined;
  if (!isNews || !reallyFailed(record)) return;
  if (!spec.allowFailure || record.refusal?.failed) run.pass.newFailure = true;
  if (spec.callbacks?.includes('onFailure')) call(run, { name: 'onFailure', taskId: spec.id }, aboutFailure(node));
}

function announce({ pass, now, commands }: LiveRun, { spec }: Node): void {
  if (pass.standalone) return;
  const producer = { dagId: pass.run.dagId, runId: idOf(pass), taskId: spec.id };
  // A DAG that is deleted and deployed again counts reruns from 0, and assets remember its old ids.
  const id = `${producer.runId}/${pass.run.rerun}/${spec.id}/${pass.startedAt}`;
  for (const asset of spec.produces ?? []) {
    commands.push({ type: 'announce', event: { id, asset, at: iso(now), interval: isoInterval(pass), producer } });
  }
}

/** The first item in a state, or else the task itself. A real failure comes before a marked one. */
export function firstWith({ itemCounts, record: { items = [] } }: Node, state: TaskState): number {
  if (!itemCounts[state]) return WHOLE;
  const real = state === 'failed' ? items.findIndex(reallyFailed) : -1;
  return real >= 0 ? real : items.findIndex((item) => item.state === state);
}

export function aboutFailure(node: Node): NonNullable<Call['about']> {
  const attempt = attemptsOf(instanceAt(node, firstWith(node, 'failed')));
  return { task: node.spec.id, attempt, error: node.record.error };
}

export function call(run: LiveRun, callback: Call['callback'], about?: Call['about']): void {
  const due: Call = { id: ++run.pass.counter, callback, about, rerun: run.pass.run.rerun, dueAt: run.now };
  run.pass.calls[due.id] = due;
  run.dueCalls.push(due);
}

/** A stalled run's report names its waits, so it reports again when they change. */
function countPastWait(run: LiveRun, change: 1 | -1): void {
  run.awaitingPast += change;
  if (run.pass.stalled) run.progressed = true;
}

/** Asks a keeper to end the instance's wait. Asking again does no harm. */
export function watch(run: LiveRun, node: Node, item: number): void {
  const { token, kind } = instanceAt(node, item).watch!;
  run.watches.set(token, { node, item });
  if (kind !== 'cover') countPastWait(run, 1);
  sendWatch(run, node, item);
}

export function awaitsOf({ pass }: LiveRun, { spec }: Node, watched: OpenWatch): Watch['awaits'] {
  const { logicalDate, interval } = pass.run;
  const { kind, task = spec.id, before = logicalDate } = watched;
  if (kind === 'past') return { kind, logicalDate, task };
  if (kind === 'previous') return { kind, logicalDate, task, before, strict: spec.dependsOnPast };
  const { dag, task: awaited, lookback: given } = spec.waitFor ?? {};
  const lookback = given && lookbackFrom(pass.plan, interval.start - given, given);
  return { kind, interval, task: awaited, lookback, bounded: Array.isArray(dag) || undefined };
}

function sendWatch(run: LiveRun, node: Node, item: number): void {
  const watched = instanceAt(node, item).watch!;
  const awaits = awaitsOf(run, node, watched);
  run.commands.push({
    type: 'watch',
    dagId: watched.dagId,
    watch: { runId: idOf(run.pass), token: watched.token, awaits },
  });
}

export function openWatch(run: LiveRun, node: Node, item: number, watched: Omit<OpenWatch, 'token'>): void {
  instanceAt(node, item).watch = { token: `${run.pass.pass}.${++run.pass.counter}`, ...watched };
  watch(run, node, item);
}

/** Tells keepers and pools again where the run stands. */
export function repeatNotices(run: LiveRun): void {
  run.progressed = true;
  // A pool may have changed its terms since.
  run.poolUses.clear();
  for (const { node, item } of run.watches.values()) sendWatch(run, node, item);
  for (const { claim } of Object.values(run.pass.jobs)) if (claim) run.changedPools.add(claim.pool);
}

/** Forgets the instance's watch, if it has one. A keeper that has `released` it need not be told. */
export function unwatch(run: LiveRun, instance: Instance, released = false): void {
  if (!instance.watch) return;
  const { token, kind, dagId } = instance.watch;
  instance.watch = undefined;
  if (run.watches.delete(token) && kind !== 'cover') countPastWait(run, -1);
  if (!released) run.commands.push({ type: 'unwatch', dagId, token });
}
