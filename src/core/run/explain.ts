// Says in one sentence what holds a run or task up, or why it ended as it did, and what to do next.
import type { Explanation, WhyCause } from '../../protocol/report.js';
import { EXTERNAL_GRACE_MS, type ExternalRef, nameOfCall } from '../../protocol/external.js';
import { formatDate } from '../../timetable/date.js';
import { formatDuration } from '../../timetable/duration.js';
import { formatRate } from '../../timetable/rate.js';
import { command } from './command-line.js';
import { isAtMostCalls } from './external.js';
import { haltCause } from './halt.js';
import { openHolders } from './holds.js';
import { isAtMaxParallel, poolOf, queueOf } from './lanes.js';
import { explainRefusal } from './misfits.js';
import { listNames, nameDags } from './names.js';
import { consumerOf } from './needs.js';
import { awaitsOf, firstWith } from './notices.js';
import { describeFailure, failedTasks, firstLine } from './outcome.js';
import type { Started } from './report.js';
import { instanceAt, isBusy, type LiveRun, nameAt, positionsOf } from './live-run.js';
import { attemptsOf, hasEnded, WHOLE } from './state.js';
import { isUnserved } from './unserved.js';
import { pairedSources, parentWith } from './verdict.js';
import type { InstanceRef } from './node.js';
import type { Watch } from '../../protocol/run.js';

export interface Why extends Explanation {
  /** What it has asked of a DAG's keeper. */
  awaits?: Watch['awaits'] & { dag: string };
  /** The queue on which it waits for a worker, if no worker of that queue is known to be alive. */
  queue?: string;
  build?: string;
  /** The call to another application that it waits for. */
  external?: ExternalRef;
}

type Reason = [WhyCause, string, Pick<Why, 'awaits' | 'queue' | 'build' | 'external'>?];

const timeOf = (run: LiveRun, time: number) => formatDate(time - (time % 1000), run.pass.plan);

const clause = (message?: string) => firstLine(message).replace(/\.$/, '');

/** The failure that an `upstream_failed` goes back to. */
function originOf(ref: InstanceRef): InstanceRef {
  let origin = ref;
  while (instanceAt(origin.node, origin.item).state === 'upstream_failed') {
    const { node, item } = origin;
    const parent = parentWith(node, item, ['failed']) ?? parentWith(node, item, ['upstream_failed']);
    if (!parent) break;
    origin = parent;
  }
  return origin;
}

function whyEnded(run: LiveRun, ref: InstanceRef, name: string): Reason {
  const instance = instanceAt(ref.node, ref.item);
  const { state, reason, passedOver, decision, error } = instance;
  const again = `run it again with ${command(run, 'rerun', '--task', name)}`;
  if (decision) {
    const as = decision.action === 'marked' ? ` as ${state}` : '';
    return ['ended', `was ${decision.action}${as} by ${decision.by} at ${decision.at}; ${again}`];
  }
  if (state === 'upstream_failed') {
    const origin = originOf(ref);
    const culprit = nameAt(origin.node, origin.item);
    const mend = culprit === name ? again : `mend "${culprit}", then ${command(run, 'rerun', '--task', culprit)}`;
    return ['rule', `did not run because ${reason}; ${mend}`];
  }
  if (passedOver) return [passedOver, `was skipped because ${reason}; it is judged again if that task is rerun`];
  if (state === 'failed' && error?.name === 'ReleaseError') return ['ended', `failed. ${clause(error.message)}`];
  if (state === 'failed') {
    const failed = nameAt(ref.node, ref.item === WHOLE ? firstWith(ref.node, 'failed') : ref.item);
    return ['ended', `failed (${clause(error?.message)}); read ${command(run, 'logs', failed)}, then ${again}`];
  }
  const ended = state === 'success' ? 'succeeded' : `was ${state}`;
  return ['ended', `${ended}${reason ? ` (${clause(reason)})` : ''}; ${again}`];
}

function whyPending(run: LiveRun, { node, item }: InstanceRef): Reason {
  const paired = item === WHOLE ? [] : pairedSources(node);
  const open = [...new Set([...node.parents, ...openHolders(node)])]
    .map((parent) => ({ node: parent, item: paired.includes(parent) ? item : WHOLE }))
    .filter((parent) => !hasEnded(instanceAt(parent.node, parent.item).state))
    .map((parent) => nameAt(parent.node, parent.item));
  const ask = command(run, 'why', ...open.slice(0, 1));
  return ['parent', `is waiting for ${listNames(open, 3) || 'its parents'} to end; ${ask} says what holds that up`];
}

function whyWaiting(run: LiveRun, { node, item }: InstanceRef, name: string): Reason {
  const { spec } = node;
  const { watch, wakeAt, deadline } = instanceAt(node, item);
  const until = deadline === undefined ? '' : `, until ${timeOf(run, deadline)}`;
  const output = consumerOf(run, node) ? ['--output', 'JSON'] : [];
  const override = `to go on without it, use ${command(run, 'mark', '--task', name, '--as', 'success', ...output)}`;
  const awaits = watch && { ...awaitsOf(run, node, watch), dag: watch.dagId };
  if (watch?.kind === 'previous') {
    return ['previous', `is waiting for "${watch.task}" to end in an earlier run, for previous()`, { awaits }];
  }
  if (watch?.kind === 'past') {
    const next = 'rerun it there, or mark it there as a success';
    return [
      'past',
      `has dependsOnPast, and has not succeeded in the latest earlier run that did not skip it; if it failed, ${next}`,
    ];
  }
  if (spec.waitFor) {
    const { task } = spec.waitFor;
    const other = `${task === undefined ? '' : `the task "${task}" of `}${nameDags(watch?.dagId ?? spec.waitFor.dag)}`;
    const message = `is waiting for ${other} to succeed over this whole interval${until}; ${override}`;
    return ['wait_for', message, { awaits }];
  }
  if (spec.kind === 'approval') {
    const { message } = node.record;
    const asks = message ? ` (${message.trim().replace(/\s+/g, ' ')})` : '';
    return ['approval', `is waiting for approval${asks}${until}; give it with ${command(run, 'approve', name)}`];
  }
  const every = spec.every === undefined ? '' : ` every ${formatDuration(spec.every)}`;
  const checks = `checks${every}${until}, next at ${timeOf(run, wakeAt!)}`;
  return ['sensor', `is a sensor that has found nothing yet and ${checks}; ${override}`];
}

function whyQueued(run: LiveRun, { node, item }: InstanceRef, started: Started): Reason {
  const { handBacks, job, state } = instanceAt(node, item);
  const queue = queueOf(node);
  const pool = poolOf(run, node, item);
  const { maxParallel = Infinity } = run.pass.plan;
  if (handBacks && node.record.refusal) return ['unknown_task', explainRefusal(run, node.record.refusal)];
  if (run.pass.lent) {
    return [
      'max_active_runs',
      'is ready, but its run lent its place under maxActiveRuns while it waited; it goes on when another run ends',
    ];
  }
  const next = 'it starts when one ends, or raise maxParallel';
  if (job === undefined && isAtMaxParallel(node)) {
    const cap = `its maxParallel of ${node.spec.maxParallel} under way`;
    return ['max_parallel', `is ready, but "${node.spec.id}" already has ${cap}; ${next}`];
  }
  if (job === undefined && run.active >= maxParallel) {
    return ['max_parallel', `is ready, but the run already has its maxParallel of ${maxParallel} running; ${next}`];
  }
  if (job === undefined && node.spec.external && isAtMostCalls(run)) {
    return [
      'max_parallel',
      'is ready, but the run has as many calls to other applications as it may; it starts when one ends',
    ];
  }
  if (state === 'queued' && pool !== undefined && !isUnserved(run, queue)) {
    const rate = run.poolSizes.get(pool)?.rate;
    const limit = rate ? `, which starts at most ${formatRate(rate)}` : '';
    return ['pool', `is waiting for a slot in the pool "${pool}"${limit}; \`tempodag pools\` shows who holds them`];
  }
  const served = Object.values(run.pass.jobs).some(({ id, taskId, external }) => {
    const other = run.byId.get(taskId);
    return started[id] !== undefined && !external && other && queueOf(other) === queue;
  });
  const message = `is waiting for a free worker on the queue "${queue}"; if that lasts, add workers or raise --concurrency`;
  return ['starting', message, served ? {} : { queue, build: (run.pass.jobs[job!] ?? run.pass.plan).build }];
}

function reasonFor(run: LiveRun, ref: InstanceRef, name: string, started: Started): Reason {
  const instance = instanceAt(ref.node, ref.item);
  const { state, job, wakeAt, past, failures } = instance;
  if (hasEnded(state)) return whyEnded(run, ref, name);
  if (state === 'pending' && ref.node.record.watch) return whyWaiting(run, { ...ref, item: WHOLE }, name);
  if (state === 'pending') return whyPending(run, ref);
  if (state === 'waiting') return whyWaiting(run, ref, name);
  if (state === 'up_for_retry' && instance.tried) {
    return ['retry_delay', `called retryAfter, and starts again at ${timeOf(run, wakeAt!)} without using a retry`];
  }
  if (state === 'up_for_retry') {
    const failed = `failed on attempt ${attemptsOf(instance)} (${clause(past?.at(-1)?.error?.message)})`;
    const retry = `retry ${failures} of ${ref.node.policy.retries} is due at ${timeOf(run, wakeAt!)}`;
    return ['retry_delay', `${failed}, and ${retry}; to try now, use ${command(run, 'rerun', '--task', name)}`];
  }
  if (state === 'queued' || started[job!] === undefined) return whyQueued(run, ref, started);
  const { external } = run.pass.jobs[job!] ?? {};
  if (run.pass.halt && !ref.node.spec.teardown) {
    const takes = external ? `up to ${formatDuration(EXTERNAL_GRACE_MS)}` : 'a few seconds';
    return ['running', `is being stopped because ${haltCause(run.pass)}; that takes ${takes}`];
  }
  if (external) {
    const id = external.kind === 'workflow' ? `, whose id in Temporal is ${external.id}` : '';
    return [
      'running',
      `is waiting for ${nameOfCall(external)} on the task queue "${external.taskQueue}"${id}`,
      { external },
    ];
  }
  const follow = command(run, 'logs', name, '--follow');
  return ['running', `is running attempt ${Math.max(1, attemptsOf(instance))}; follow it with ${follow}`];
}

function explainInstance(run: LiveRun, ref: InstanceRef, started: Started): Why {
  const task = nameAt(ref.node, ref.item);
  const [cause, predicate, more] = reasonFor(run, ref, task, started);
  return { cause, task, message: `"${task}" ${predicate}.`, ...more };
}

/** What needs a person comes before what will pass by itself. */
const URGENT_FIRST: WhyCause[] = [
  'unknown_task',
  'approval',
  'past',
  'previous',
  'wait_for',
  'sensor',
  'retry_delay',
  'pool',
  'running',
  'starting',
  'max_parallel',
  'max_active_runs',
];

/** One instance of each sort that a task has under way. */
function busyInstances({ node }: InstanceRef, started: Started): InstanceRef[] {
  const sorts = new Map<string, InstanceRef>();
  if (hasEnded(node.record.state)) return [];
  for (const item of positionsOf(node)) {
    const { state, job, handBacks } = instanceAt(node, item);
    if (!isBusy(state)) continue;
    const sort = state + (handBacks ? 'back' : job === undefined ? '' : started[job] === undefined ? 'sent' : 'on');
    if (!sorts.has(sort)) sorts.set(sort, { node, item });
  }
  return [...sorts.values()];
}

/** Enough tasks to meet every cause, without going through ten thousand that wait for the same thing. */
const EXPLAINED = 500;

function mostUrgent(run: LiveRun, refs: InstanceRef[], started: Started): Why[] {
  const busy = refs.flatMap((ref) => busyInstances(ref, started));
  const idle = ({ node, item }: InstanceRef) => {
    const { state, job, handBacks } = instanceAt(node, item);
    return Number(state === 'queued' && job === undefined && !handBacks);
  };
  return busy
    .sort((a, b) => idle(a) - idle(b))
    .slice(0, EXPLAINED)
    .map((ref) => explainInstance(run, ref, started))
    .sort((a, b) => URGENT_FIRST.indexOf(a.cause) - URGENT_FIRST.indexOf(b.cause));
}

function explainOutcome(run: LiveRun): Why {
  const { outcome, marked, error } = run.pass;
  const rest = `run the rest with ${command(run, 'rerun', '--failed')}`;
  const again = `run it again with ${command(run, 'rerun')}`;
  const ended = (message: string): Why => ({ cause: 'ended', message: `The run ${message}.` });
  if (marked) return ended(`was marked as ${marked.as} by ${marked.decision.by} at ${marked.decision.at}; ${again}`);
  if (outcome === 'success') return ended(`succeeded; ${again}`);
  if (outcome === 'cancelled') return ended(`was ${error ? 'terminated' : 'cancelled'}; ${rest}`);
  const [first] = failedTasks(run);
  const task = first?.spec.id;
  if (first?.record.refusal?.failed) return { ...ended(`failed. ${clause(describeFailure(run))}`), task };
  return { ...ended(`failed (${clause(describeFailure(run))}); mend that, then ${rest}`), ...(task && { task }) };
}

/** The explanation comes first. Those after it are other things that hold up the same run or mapped task. */
export function explain(run: LiveRun, ref: InstanceRef | undefined, started: Started): [Why, ...Why[]] {
  if (!ref && run.pass.outcome) return [explainOutcome(run)];
  const whole = ref ? ref.item === WHOLE && ref.node.record.items : true;
  const refs = ref ? [ref] : run.nodes.map((node) => ({ node, item: WHOLE }));
  const [first, ...others] = whole ? mostUrgent(run, refs, started) : [];
  if (first) return [first, ...others];
  if (ref) return [explainInstance(run, ref, started)];
  return [{ cause: 'running', message: 'The run is waiting for its last tasks to stop; that takes a few seconds.' }];
}
