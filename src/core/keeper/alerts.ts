// The alerts of a DAG that have not been delivered: those being retried, and those given up.
import type { CallbackFailure } from '../../protocol/report.js';
import { showDate } from './refusals.js';
import type { AlertNews, UndeliveredAlert } from '../../protocol/requests.js';
import type { Ledger } from './state.js';
import { SHOWN_FOR, warn } from './warnings.js';

const KEPT = 20;
const ERROR_CHARACTERS = 200;
const TASK_CHARACTERS = 100;
/** A workflow that somebody terminated says nothing, so a try that is this late is taken as given up. */
const SILENCE_MS = 86_400_000;

export function noteAlert(ledger: Ledger, { id, undelivered }: AlertNews, now: number): void {
  const known = ledger.alerts ?? [];
  const alerts = known.filter((alert) => alert.id !== id);
  // An older one belongs to a deleted DAG of the same id.
  if (undelivered && undelivered.since >= (ledger.bornAt ?? 0)) {
    const { task, error } = undelivered;
    alerts.push({ ...undelivered, id, task: task?.slice(0, TASK_CHARACTERS), error: error.slice(0, ERROR_CHARACTERS) });
  }
  alerts.sort((a, b) => a.since - b.since || (a.id < b.id ? -1 : 1));
  const [dropped] = alerts.splice(0, alerts.length - KEPT);
  ledger.alerts = alerts.length > 0 ? alerts : undefined;

  // One that is still being retried is listed again at its next try, if there is room by then.
  const message = `More than ${KEPT} alerts of "${ledger.dag.id}" were given up or are being retried. Only the newest are listed.`;
  const warned = ledger.warnings.some((warning) => warning.message === message && now - warning.at < SILENCE_MS);
  if (dropped && now - dropped.since < SHOWN_FOR && !warned) warn(ledger, { message, at: now });
}

const isRetrying = ({ retryAt }: UndeliveredAlert, now: number) => retryAt !== undefined && now < retryAt + SILENCE_MS;

function failureOf(alert: UndeliveredAlert, now: number): CallbackFailure {
  const { callback, task, attempts, error } = alert;
  return { callback, ...(task !== undefined && { task }), attempts, error, retrying: isRetrying(alert, now) };
}

/** Those of every pass of the run at `date`, oldest first. */
export function failuresOfRun({ alerts = [] }: Ledger, date: number, now: number): CallbackFailure[] {
  return alerts.filter((alert) => alert.date === date).map((alert) => failureOf(alert, now));
}

/** Oldest first. One that was given up is left out once it is as old as a warning that is no longer shown. */
export function failuresOfDag({ alerts = [] }: Ledger, now: number): (CallbackFailure & { logicalDate: string })[] {
  return alerts
    .filter((alert) => isRetrying(alert, now) || now - alert.since < SHOWN_FOR)
    .map((alert) => ({ ...failureOf(alert, now), logicalDate: new Date(alert.date).toISOString() }));
}

/** A warning for those being retried and one for those given up, each of which names the newest. */
export function describeUndelivered(ledger: Ledger, now: number): string[] {
  const failures = failuresOfDag(ledger, now);
  return [true, false].flatMap((retrying) => {
    const alike = failures.filter((failure) => failure.retrying === retrying);
    const newest = alike.at(-1);
    if (!newest) return [];
    const { callback, task, logicalDate, error } = newest;
    const which = `${callback}${task === undefined ? '' : ` of ${task}`} at ${showDate(ledger, Date.parse(logicalDate))}`;
    const others = alike.length > 1 ? ` (and ${alike.length - 1} more)` : '';
    const fate = retrying ? 'has not been delivered, and is being retried' : 'was never delivered, and was given up';
    return `The alert ${which}${others} ${fate}: ${error}`;
  });
}
