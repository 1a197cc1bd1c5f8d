// What becomes of the instances in a job that has ended.
import { LIMITS } from '../../base/limits.js';
import type { TaskError } from '../../protocol/report.js';
import type { AttemptResult, InstanceOutcome, KeysResult } from '../../protocol/work.js';
import type { Value } from '../../protocol/value.js';
import { askForApproval } from './asking.js';
import type { Settlement } from './driver.js';
import { takeFindings } from './findings.js';
import { haltEnding } from './halt.js';
import { dropJob } from './jobs.js';
import { expand } from './mapping.js';
import { describeMisfit, HAND_BACK, isOutOfGrace, noteFit, noteRefusal } from './misfits.js';
import { call } from './notices.js';
import { noteOrigin } from './origins.js';
import { instanceAt, type LiveRun, nameAt } from './live-run.js';
import { attemptsOf, hasEnded, historyOf, type Instance, type Interruption, type Job, WHOLE } from './state.js';
import { failure, finish, move, reconsider, sleepUntil } from './transitions.js';
import { noteUptake } from './unserved.js';
import type { Node } from './node.js';
import { noteAttempt } from './writes.js';

const MAX_LOSSES = 3;
/** A frozen or vanished worker's polls stay open for a minute, and each can swallow the same task for a while. */
const FREE_UNHEARD = 6;
const DEFAULT_EVERY_MS = 60_000;
/** Keeps a backoff with no ceiling within what a timer can hold. */
const LONGEST_DELAY_MS = 365 * 86_400_000;
/** A map can fail 100,000 times. After the first few, an item's stack is only in its log. */
const WHOLE_ERRORS = 100;
const SHORT_MESSAGE = 200;
const INTERRUPTIONS_KEPT = 10;

function keptOf({ record }: Node, item: number, error: TaskError): TaskError {
  if (item === WHOLE) return error;
  record.wholeErrors = (record.wholeErrors ?? 0) + 1;
  return record.wholeErrors <= WHOLE_ERRORS
    ? error
    : { name: error.name, message: error.message.slice(0, SHORT_MESSAGE) };
}

/** Once a run is ending, only its teardown goes on. */
const isStopped = (run: LiveRun, node: Node): boolean => run.pass.halt !== undefined && !node.spec.teardown;

function fail(run: LiveRun, node: Node, item: number, cause: TaskError, retryable: boolean, endedAt = run.now): void {
  const { policy, spec } = node;
  const instance = instanceAt(node, item);
  const error = keptOf(node, item, cause);
  const failures = (instance.failures = (instance.failures ?? 0) + 1);
  if (!retryable || failures > policy.retries || isStopped(run, node)) {
    return finish(run, node, item, { state: 'failed', error, endedAt });
  }
  const grown = policy.retryDelay && policy.retryDelay * policy.retryBackoff ** (failures - 1);
  const retryAt = run.now + Math.round(Math.min(grown, policy.maxRetryDelay ?? LONGEST_DELAY_MS));
  instance.past = historyOf({ ...instance, state: 'failed', error, endedAt });
  instance.firstStartedAt ??= instance.startedAt;
  instance.tried = instance.version = instance.queuedAt = instance.startedAt = undefined;
  instance.interruptions = undefined;
  // A call that has succeeded is not made again.
  if (instance.returned && 'error' in instance.returned) instance.returned = undefined;
  if (retryAt > run.now) sleepUntil(run, node, item, 'up_for_retry', retryAt);
  else reconsider(run, node, item);
  if (!spec.callbacks?.includes('onRetry')) return;
  const about = { task: nameAt(node, item), attempt: attemptsOf(instance), error, retryAt };
  call(run, { name: 'onRetry', taskId: spec.id }, about);
}

/** Of a lost job, only when it was sent is known, and when the loss was noticed. */
function noteInterruption({ spec, record }: Node, item: number, cause: Interruption['cause'], endedAt: number): void {
  const { interruptions = [], startedAt: began } = record;
  if (item !== WHOLE || spec.kind === 'sensor' || began === undefined) return;
  const startedAt = Math.max(began, interruptions.at(-1)?.endedAt ?? 0);
  record.interruptions = [...interruptions, { cause, startedAt, endedAt }].slice(-INTERRUPTIONS_KEPT);
  record.firstStartedAt ??= began;
}

/** The same attempt goes on after the pause, as it does after a lost worker. */
function postpone(
  run: LiveRun,
  node: Node,
  item: number,
  { pause, endedAt }: { pause: number; endedAt: number },
): void {
  const instance = instanceAt(node, item);
  if (isStopped(run, node)) return finish(run, node, item, haltEnding(run));
  instance.postponements = (instance.postponements ?? 0) + 1;
  if (instance.postponements > LIMITS.retryAfters) {
    const message = `It has called retryAfter more than ${LIMITS.retryAfters} times, so each further call is a failure.`;
    return fail(run, node, item, { name: 'RetryAfterError', message }, true, endedAt);
  }
  instance.firstStartedAt ??= instance.startedAt;
  noteInterruption(node, item, 'postponed', endedAt);
  sleepUntil(run, node, item, 'up_for_retry', run.now + Math.min(pause, LONGEST_DELAY_MS));
}

/** An approval's job only gives its message. It takes a person to make it succeed. */
function takeMessage(run: LiveRun, node: Node, output: Value): void {
  if (run.pass.halt) return finish(run, node, WHOLE, haltEnding(run));
  askForApproval(run, node, 'json' in output && typeof output.json === 'string' ? output.json : undefined);
}

function conclude(run: LiveRun, node: Node, item: number, outcome: InstanceOutcome): void {
  const instance = instanceAt(node, item);
  const { startedAt, endedAt } = outcome;
  if (instance.handBacks) instance.handBacks = undefined;
  if (node.spec.kind !== 'sensor' && !instance.returned) instance.startedAt = startedAt;
  if (!instance.returned) takeFindings(run, node, item, outcome.findings);
  switch (outcome.state) {
    case 'success':
      if (node.spec.kind === 'approval') return takeMessage(run, node, outcome.output);
      noteOrigin(node, { version: instance.version, conversion: outcome.conversion });
      return finish(run, node, item, { state: 'success', output: outcome.output, endedAt });
    case 'skipped':
      return finish(run, node, item, { state: 'skipped', reason: outcome.reason, endedAt });
    case 'failed':
      return fail(run, node, item, outcome.error, outcome.retryable, endedAt);
    case 'postponed':
      return postpone(run, node, item, outcome);
    case 'prepared':
      return interrupt(run, node, item, 'aborted', true);
    case 'not_yet': {
      if (run.pass.halt) return finish(run, node, item, haltEnding(run));
      // A sensor can outlive many workers, so only losses in a row count against it.
      instance.losses = instance.unheard = undefined;
      const pause = Math.max(node.spec.every ?? DEFAULT_EVERY_MS, run.leastPause);
      return sleepUntil(run, node, item, 'waiting', run.now + pause);
    }
  }
}

function countUnheard(instance: Instance): boolean {
  instance.unheard = (instance.unheard ?? 0) + 1;
  return instance.unheard <= FREE_UNHEARD;
}

/** For an instance with no outcome. Of a batch, only the `first` such one was running. */
function interrupt(run: LiveRun, node: Node, item: number, stopped: Settlement['stopped'], first: boolean): void {
  const instance = instanceAt(node, item);
  if (isStopped(run, node)) return finish(run, node, item, haltEnding(run));
  if (first && typeof stopped === 'object') return fail(run, node, item, stopped, true);
  const isLoss = stopped === 'lost' || (first && stopped === 'unheard' && !countUnheard(instance));
  if (first && isLoss && (instance.losses = (instance.losses ?? 0) + 1) >= MAX_LOSSES) {
    const message =
      `It lost its process ${MAX_LOSSES} times: its worker died or stopped answering while it ran. ` +
      'Check whether it exhausts the memory of its machine, then rerun it.';
    return finish(run, node, item, failure('ProcessLost', message));
  }
  if (stopped === 'untaken' && !instance.losses) instance.tried = instance.startedAt = undefined;
  if (stopped === 'lost' || stopped === 'draining') noteInterruption(node, item, 'lost', run.now);
  if (stopped === 'lost' || stopped === 'draining' || stopped === 'unheard') instance.restarted = true;
  if (stopped !== 'unknown_task') return reconsider(run, node, item);
  handBack(run, node, item);
}

/** It has not run, so no attempt is counted, and no retry could help once the grace is over. */
function handBack(run: LiveRun, node: Node, item: number): void {
  const instance = instanceAt(node, item);
  const refusal = node.record.refusal!;
  if (!instance.losses && !instance.version) instance.tried = instance.startedAt = undefined;
  if (isOutOfGrace(refusal)) {
    refusal.failed = true;
    return finish(run, node, item, failure('ReleaseError', describeMisfit(run, refusal.misfit)));
  }
  const handBacks = instance.handBacks ?? 0;
  instance.handBacks = handBacks + 1;
  sleepUntil(run, node, item, 'queued', run.now + Math.min(HAND_BACK.firstMs * 2 ** handBacks, HAND_BACK.mostMs));
}

function takeKeys(run: LiveRun, node: Node, result: KeysResult): void {
  if ('error' in result) return finish(run, node, WHOLE, { state: 'failed', error: result.error });
  if (isStopped(run, node)) return finish(run, node, WHOLE, haltEnding(run));
  move(run, node, WHOLE, 'pending');
  expand(run, node, result.keys);
}

export function settleJob(run: LiveRun, job: Job, { result, stopped }: Settlement): void {
  dropJob(run, job);
  noteUptake(run, job, stopped !== 'untaken');
  const { outcomes, version, misfit }: AttemptResult = result && 'outcomes' in result ? result : { outcomes: [] };
  const isRefused = stopped === 'unknown_task';
  job.members.forEach((item, position) => {
    const node = run.byId.get(job.taskId);
    const outcome = outcomes[position];
    const hasRun = job.keysOf === undefined && position < outcomes.length + Number(!isRefused);
    if (node && hasRun && stopped !== 'untaken') noteAttempt(run, node, outcome);
    if (item === null || !node) return;
    instanceAt(node, item).job = undefined;
    if (instanceAt(node, item).restarted && !isRefused) instanceAt(node, item).restarted = undefined;
    if (hasRun && version) instanceAt(node, item).version = version;
    if (outcome ?? !stopped) noteFit(node);
    else if (isRefused) noteRefusal(run, node, misfit);
    if (outcome) conclude(run, node, item, outcome);
    else if (result && !('outcomes' in result)) takeKeys(run, node, result);
    else interrupt(run, node, item, stopped, position === outcomes.length);
    const instance = instanceAt(node, item);
    if (job.keysOf === undefined && stopped !== 'untaken' && !hasEnded(instance.state)) instance.firstJob ??= job.id;
  });
}
