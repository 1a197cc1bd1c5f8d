// A run as users see it.
import type { AttemptReport, InstanceReport, RunReport, TaskReport, TaskState } from '../../protocol/report.js';
import { criticalPath } from './critical-path.js';
import { iso, isoInterval } from './notices.js';
import { outputOf, valueOf } from './outputs.js';
import { idOf, instanceAt, keyAt, type LiveRun } from './live-run.js';
import { type Attempt, attemptsOf, hasEnded, historyOf, type Instance, timesOf, WHOLE } from './state.js';
import { findingsOfItems, warningsOf } from './findings.js';
import type { InstanceRef, Node } from './node.js';
import type { Input } from '../../protocol/value.js';

export interface ReportOptions {
  /** `brief` leaves out outputs and items; `history` is `brief` with each task's attempts. Default `full`. */
  detail?: 'brief' | 'history' | 'full';
  /** When workers took up jobs, by id. If this is given, work that is not in it is shown as queued. */
  started?: Started;
}

/** Null is for a job that has been rejoined or waits for another application, whose start Temporal no longer shows. */
export type Started = Record<number, number | null>;

const LIVELIEST_FIRST = ['running', 'queued', 'up_for_retry', 'waiting'] as const;

const isoOf = (time: number | undefined) => (time === undefined ? undefined : iso(time));

/** JSON has no `undefined`, and a report should equal what `--json` prints. */
function defined<Fields extends object>(fields: Fields): Fields {
  for (const name in fields) if (fields[name] === undefined) delete fields[name];
  return fields;
}

/** The engine knows when it sent work, and only Temporal knows when a worker took it up. */
function asSeen(node: Node, instance: Instance, started?: Started): Instance {
  if (instance.state !== 'running' || !started) return instance;
  const startedAt = started[instance.job!];
  if (startedAt === null) return instance;
  if (node.spec.kind === 'sensor' || instance.returned)
    return startedAt === undefined ? { ...instance, state: 'queued' } : instance;
  return { ...instance, state: startedAt === undefined ? 'queued' : 'running', startedAt };
}

function itemCountsOf(run: LiveRun, node: Node, started?: Started): Node['itemCounts'] {
  const counts = { ...node.itemCounts };
  if (started && counts.running) {
    const unstarted = Object.values(run.pass.jobs)
      .filter((job) => job.taskId === node.spec.id && job.stage === 'sent' && started[job.id] === undefined)
      .reduce((sum, job) => sum + job.members.filter((member) => member !== null).length, 0);
    counts.running -= unstarted;
    counts.queued = (counts.queued ?? 0) + unstarted;
  }
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));
}

export function shownState({ record, itemCounts }: Pick<Node, 'record' | 'itemCounts'>): TaskState {
  if (!record.items || hasEnded(record.state)) return record.state;
  return LIVELIEST_FIRST.find((state) => itemCounts[state]) ?? record.state;
}

function attemptReport(attempt: Attempt, position: number): AttemptReport {
  const { state, rerun = 0, version, queuedAt, startedAt, endedAt, error } = attempt;
  const times = { queuedAt: iso(queuedAt ?? 0), startedAt: isoOf(startedAt), endedAt: isoOf(endedAt) };
  const interruptions = attempt.interruptions?.map((one) => ({
    cause: one.cause,
    startedAt: iso(one.startedAt),
    endedAt: iso(one.endedAt),
  }));
  return defined({ attempt: position + 1, rerun, state, version, ...times, interruptions, error });
}

/** An instance, or a mapped task in the state that it is shown to have. */
type Shown = Omit<Instance, 'state'> & { state: TaskState };

function instanceReport(instance: Shown, history: boolean): InstanceReport {
  const { state, reason, decision, past, failures, findings } = instance;
  const retrying = failures && !hasEnded(state);
  return defined({
    state,
    attempts: attemptsOf(instance),
    version: (instance.tried ? instance : past?.at(-1))?.version,
    error: (instance.error ?? (retrying ? past?.at(-1)?.error : undefined))?.message,
    retryAt: state === 'up_for_retry' ? isoOf(instance.wakeAt) : undefined,
    reason,
    startedAt: isoOf(instance.firstStartedAt ?? instance.startedAt),
    endedAt: isoOf(instance.endedAt),
    metrics: findings?.metrics,
    warnings: findings?.warnings,
    decision,
    history: history ? historyOf(instance).map(attemptReport) : undefined,
  });
}

/** The size of what an output keeps in the store, and of the rest if there is any. */
function storedBytes(output: Input): number {
  if ('ref' in output) return output.bytes;
  if (!('list' in output) || !output.list.some((value) => 'ref' in value)) return 0;
  return output.list.reduce((sum, value) => sum + (storedBytes(value) || JSON.stringify(value).length), 0);
}

export function outputAt({ node, item }: InstanceRef): Input {
  if (item !== WHOLE) return valueOf(instanceAt(node, item));
  return node.record.state === 'success' ? outputOf(node) : {};
}

function outputFields(ref: InstanceRef): Pick<TaskReport, 'output' | 'outputBytes'> {
  const output = outputAt(ref);
  const outputBytes = storedBytes(output);
  if (outputBytes > 0 || 'ref' in output) return { outputBytes };
  if ('list' in output) return { output: output.list.map((value) => ('json' in value ? value.json : null) ?? null) };
  return output.json === undefined ? {} : { output: output.json };
}

/** A mapped task has one entry in its history, which spans all its items. */
function mappedReport(run: LiveRun, node: Node, history: boolean, started?: Started): TaskReport {
  const { record } = node;
  const itemCounts = itemCountsOf(run, node, started);
  const whole: Shown = {
    ...record,
    state: shownState({ record, itemCounts }),
    past: undefined,
    version: record.origin?.version,
    tried: record.startedAt === undefined ? undefined : true,
  };
  return {
    ...instanceReport(whole, history),
    ...defined(findingsOfItems(record)),
    attempts: record.itemAttempts ?? 0,
    itemCounts,
  };
}

/** `allowFailure` is for code that has run. */
export const isFailureAllowed = ({ spec, record }: Node): boolean =>
  Boolean(spec.allowFailure && !record.refusal?.failed);

function taskReport(run: LiveRun, ref: InstanceRef, history: boolean, full: boolean, started?: Started): TaskReport {
  const { node, item } = ref;
  const items = item === WHOLE ? node.record.items : undefined;
  const report: TaskReport = items
    ? mappedReport(run, node, history, started)
    : instanceReport(asSeen(node, instanceAt(node, item), started), history);
  const { owner, description } = node.spec;
  const { message } = node.record;
  if (owner ?? description ?? message) Object.assign(report, defined({ owner, description, message }));
  if (report.state === 'failed' && isFailureAllowed(node)) report.failureAllowed = true;
  if (!full) return report;
  const listed = items?.map((one, index) => ({
    key: keyAt(node, index),
    ...instanceReport(asSeen(node, one, started), false),
  }));
  return { ...report, ...outputFields(ref), ...(listed && { items: listed }) };
}

/** One task or item, with its history and output. */
export const reportTaskOrItem = (run: LiveRun, ref: InstanceRef, started?: Started): TaskReport =>
  taskReport(run, ref, true, true, started);

/** An output that is in the store appears as `outputBytes`. Only the tasks in `nodes` are listed. */
export function reportOf(run: LiveRun, { detail = 'full', started }: ReportOptions = {}, nodes = run.nodes): RunReport {
  const { pass } = run;
  const { dagId, kind, backfillId, logicalDate, timezone, offsets, rerun } = pass.run;
  const tasks = nodes.map((node): [string, TaskReport] => [
    node.spec.id,
    taskReport(run, { node, item: WHOLE }, detail === 'history', detail === 'full', started),
  ]);
  const callbackFailures = Object.values(pass.calls).flatMap(({ callback, about, failures = 0, failure, dueAt }) => {
    const task = 'taskId' in callback ? about?.task : undefined;
    if (failure === undefined) return [];
    return defined({
      callback: callback.name,
      task,
      attempts: failures,
      error: failure,
      retrying: dueAt !== undefined,
    });
  });
  return defined({
    dagId,
    runId: idOf(pass),
    state: pass.outcome ?? 'running',
    kind,
    backfillId,
    logicalDate: iso(logicalDate),
    timezone,
    offsets,
    interval: isoInterval(pass),
    intervals: pass.run.intervals,
    version: pass.plan.version,
    build: pass.plan.build,
    rerun,
    startedAt: iso(timesOf(pass).startedAt),
    endedAt: isoOf(timesOf(pass).endedAt),
    replacedAt: isoOf(pass.replacedAt),
    cancelling: (pass.halt === 'cancelled' && !pass.outcome) || undefined,
    marked: pass.marked?.decision,
    error: pass.error,
    warnings: warningsOf(pass.tasks),
    params: pass.params,
    assetEvents: pass.assetEvents,
    tasks: Object.fromEntries(tasks),
    criticalPath: detail === 'history' ? criticalPath(run) : undefined,
    callbackFailures: callbackFailures.length > 0 ? callbackFailures : undefined,
  });
}
