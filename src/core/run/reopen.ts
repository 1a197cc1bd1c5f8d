// Rewrites the pass for a rerun, a mark or a new Plan. The indexes are out of date afterwards, until `restore`.
import type { Plan, PlanTask } from '../../protocol/plan.js';
import { leaveJob, withdraw } from './jobs.js';
import { noteRewiring } from './moving.js';
import { observeTaskEnd, unwatch } from './notices.js';
import { indexesOf, instanceAt, keyAt, type LiveRun, positionsOf } from './live-run.js';
import { type Attempt, hasEnded, historyOf, type Instance, type TaskRecord, WHOLE } from './state.js';
import type { Node } from './node.js';
import type { Reopening } from './reopening.js';

/** Stops whatever the instance is doing, and gives its attempts. */
function stopInstance(run: LiveRun, instance: Instance, item: number): Attempt[] | undefined {
  leaveJob(run, instance, item);
  unwatch(run, instance);
  const history = historyOf(
    hasEnded(instance.state) ? instance : { ...instance, state: 'cancelled', endedAt: run.now },
  );
  return history.length > 0 ? history : undefined;
}

/** Replaces a record's fields, since the pass and its node share the object. */
function rewrite(record: TaskRecord, fields: TaskRecord): void {
  for (const name of Object.keys(record)) delete record[name as keyof TaskRecord];
  Object.assign(record, fields);
}

function reopenWhole(run: LiveRun, node: Node): void {
  const { record } = node;
  if (record.beganAt !== undefined) observeTaskEnd(run, node, 'cancelled');
  const histories = record.items?.flatMap((instance, item): [string, Attempt[]][] => {
    const past = stopInstance(run, instance, item);
    return past ? [[keyAt(node, item), past]] : [];
  });
  rewrite(record, {
    state: 'pending',
    past: stopInstance(run, record, WHOLE),
    former: histories ?? record.former,
    usedKey: record.usedKey,
    origin: record.origin,
  });
}

function reopenItems(run: LiveRun, { record }: Node, part: Iterable<number>, all: boolean): void {
  const { items, keys, lists, itemAttempts, queuedAt, outdated, beganAt, newFailure, underOldApproval } = record;
  unwatch(run, record);
  for (const item of part) items![item] = { state: 'pending', past: stopInstance(run, items![item]!, item) };
  const startedAt = all || hasEnded(record.state) ? undefined : record.startedAt;
  const times = { queuedAt: startedAt === undefined ? run.now : queuedAt, startedAt };
  const flags = {
    outdated,
    newFailure,
    underOldApproval,
    origin: record.origin,
    usedKey: record.usedKey,
    behind: all ? undefined : record.behind,
    ranAs: all ? undefined : record.ranAs,
  };
  rewrite(record, { state: 'pending', items, keys, lists, itemAttempts, beganAt, ...flags, ...times });
}

/** Takes back what has not been sent yet, so that it is judged again under the new Plan and parents. */
export function unqueue(run: LiveRun): void {
  for (const job of Object.values(run.pass.jobs)) if (job.stage !== 'sent') withdraw(run, job);
  for (const node of run.nodes) {
    for (const item of positionsOf(node)) {
      const instance = instanceAt(node, item);
      if (instance.state === 'queued') Object.assign(instance, { state: 'pending', wakeAt: undefined });
    }
  }
}

export function reopen(run: LiveRun, { parts, relisted, kept, lapsed = [], underOldApproval = [] }: Reopening): void {
  for (const node of relisted) if (!parts.has(node) && node.record.items) node.record.outdated = true;
  for (const [node, part] of parts) {
    const { items, cleared } = node.record;
    if (!items?.length || relisted.has(node)) reopenWhole(run, node);
    else reopenItems(run, node, part === 'all' ? items.keys() : part, part === 'all');
    // A mark starts none of the task's items again, so the rest need not wait for the past a second time.
    if (kept.has(node)) node.record.cleared = cleared;
  }
  for (const { record } of lapsed) record.lapsed = true;
  for (const { record } of underOldApproval) record.underOldApproval = true;
}

/** What must stay the same for a task to go on, or to have one item redone, under another Plan. */
function shapeOf(plan: Plan, { kind, each, waitFor }: PlanTask): string {
  const sources = each?.map((source) => ('task' in source ? { ...source, task: plan.tasks[source.task]!.id } : source));
  return JSON.stringify([kind, sources, waitFor]);
}

/** Moves the pass to another Plan. Tasks are matched by id: new ones are pending, and removed ones are stopped. */
export function adoptPlan(run: LiveRun, plan: Plan): void {
  const { pass } = run;
  const kept = new Set(plan.tasks.map(({ id }) => id));
  for (const node of run.nodes) if (!kept.has(node.spec.id)) reopenWhole(run, node);
  pass.tasks = plan.tasks.map((spec) => {
    const node = run.byId.get(spec.id);
    const begun = node && (node.record.items !== undefined || node.record.state !== 'pending');
    if (begun && shapeOf(pass.plan, node.spec) !== shapeOf(plan, spec)) node.record.outdated = true;
    if (node) noteRewiring(run, node, plan);
    return node?.record ?? { state: 'pending' };
  });
  pass.plan = plan;
  Object.assign(run, indexesOf(pass));
}

/** Cancels what a terminated pass left unfinished. */
export function abandon(run: LiveRun): void {
  const ending = { state: 'cancelled', reason: 'the run was terminated', endedAt: run.now } as const;
  const idle = { job: undefined, watch: undefined, wakeAt: undefined, deadline: undefined, returned: undefined };
  for (const node of run.nodes) {
    node.record.beganAt = undefined;
    for (const item of positionsOf(node)) {
      const instance = instanceAt(node, item);
      if (!hasEnded(instance.state)) Object.assign(instance, ending, idle);
    }
  }
  run.pass.jobs = {};
}
