// Calls callbacks, and hands on those that fail. Nothing here can change how a run ends.
import { DEFAULT_QUEUE } from '../../protocol/names.js';
import type { Alert } from '../../protocol/report.js';
import type { CallbackRequest } from '../../protocol/work.js';
import { formatDuration } from '../../timetable/duration.js';
import { formatDate } from '../../timetable/date.js';
import type { Settlement, Work } from './driver.js';
import { warningsOf } from './findings.js';
import { describeFailure, firstLine } from './outcome.js';
import { afterTry, errorOf } from './redelivery.js';
import { reportOf } from './report.js';
import type { LiveRun } from './live-run.js';
import type { Call } from './state.js';

/** A standalone run has no server that outlives it, so it tries again by itself, while a person waits. */
const STANDALONE_PAUSES_MS = [1000, 3000, 9000];
/** Each is a workflow for hours, and a mapped task can call `onRetry` for every item. The run's own alert is not counted. */
const MOST_REDELIVERIES = 100;
/** Past this many tasks and items, an alert leaves out outputs and items, and a task's alert the other tasks. */
const FULL_ALERT = 1000;

function headlineOf(run: LiveRun, { callback, about }: Call): Pick<Alert, 'event' | 'text'> {
  const { dagId, logicalDate } = run.pass.run;
  const which = `${dagId} ${formatDate(logicalDate, run.pass.run, run.pass.plan.schedule)}`;
  if (callback.name === 'onSuccess') return { event: 'success', text: `${which} succeeded.` };
  if (callback.name === 'onWarning') {
    const [first, ...others] = warningsOf(run.pass.tasks) ?? [];
    return {
      event: 'warning',
      text: `${which} has a warning: ${firstLine(first)}${others.length > 0 ? ` (and ${others.length} more)` : ''}`,
    };
  }
  if (!('taskId' in callback)) return { event: 'failure', text: `${which} failed. ${describeFailure(run)}` };
  const { task, attempt, error, message, retryAt = run.now } = about!;
  if (callback.name === 'onWaiting') {
    return {
      event: 'task_waiting',
      text: `${which}: task "${task}" is waiting for approval${message ? `: ${message}` : '.'}`,
    };
  }
  const failed = `${which}: task "${task}" failed${attempt > 0 ? ` on attempt ${attempt}` : ''}`;
  const cause = firstLine(error?.message);
  if (callback.name === 'onFailure') return { event: 'task_failure', text: `${failed}: ${cause}` };
  const soon = retryAt - run.now >= 1000 ? ` in ${formatDuration(Math.round((retryAt - run.now) / 1000) * 1000)}` : '';
  return { event: 'task_retry', text: `${failed} and will be retried${soon}: ${cause}` };
}

function alertOf(run: LiveRun, call: Call): Omit<Alert, 'link'> {
  const { callback, about } = call;
  const size = run.nodes.reduce((sum, { record }) => sum + 1 + (record.items?.length ?? 0), 0);
  const alone = 'taskId' in callback && run.nodes.length > FULL_ALERT;
  const nodes = alone ? run.nodes.filter(({ spec }) => spec.id === callback.taskId) : run.nodes;
  const report = reportOf(run, { detail: size > FULL_ALERT ? 'brief' : 'full' }, nodes);
  return {
    ...report,
    ...headlineOf(run, call),
    rerun: call.rerun ?? report.rerun,
    owner: ('taskId' in callback ? run.byId.get(callback.taskId)?.spec.owner : undefined) ?? run.pass.plan.owner,
    message: about?.message,
    task: about?.task,
    attempt: about?.attempt,
    error: about?.error?.message ?? report.error,
    details: about?.error?.details,
  };
}

const requestOf = (run: LiveRun, call: Call): CallbackRequest => ({
  type: 'callback',
  callback: call.callback,
  alert: alertOf(run, call),
});

/** Callbacks run on the default queue, which has a worker whenever a run can make progress. */
export function nextCall(run: LiveRun): Work | undefined {
  const call = run.dueCalls.shift();
  if (!call) return undefined;
  run.calling.add(call.id);
  return {
    id: call.id,
    label: call.callback.name,
    summary: call.about?.task.slice(0, 80),
    queue: DEFAULT_QUEUE,
    build: run.pass.plan.build,
    request: requestOf(run, call),
  };
}

export function settleCall(run: LiveRun, call: Call, { stopped }: Settlement): void {
  const { pass } = run;
  run.calling.delete(call.id);
  if (stopped === undefined) return void delete pass.calls[call.id];
  if (stopped === 'draining' || stopped === 'aborted') return void run.dueCalls.push(call);

  const redeliveries = (pass.redeliveries ?? 0) + ('taskId' in call.callback ? 1 : 0);
  if (!pass.standalone && redeliveries <= MOST_REDELIVERIES) {
    pass.redeliveries = redeliveries;
    delete pass.calls[call.id];
    const tried = afterTry(undefined, stopped, run.now);
    return void run.commands.push({ type: 'redeliver', request: requestOf(run, call), tried });
  }
  const pause = pass.standalone ? STANDALONE_PAUSES_MS[call.failures ?? 0] : undefined;
  call.failures = (call.failures ?? 0) + 1;
  call.failure = errorOf(stopped);
  call.dueAt = pause === undefined ? undefined : run.now + pause;
  if (call.dueAt !== undefined) run.alarms.push({ at: call.dueAt, call });
}
