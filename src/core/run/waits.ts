// What ends a wait: the clock, a keeper or a person.
import type { Decision } from '../../protocol/report.js';
import type { Release } from '../../protocol/run.js';
import { formatDuration } from '../../timetable/duration.js';
import { halt } from './halt.js';
import { releaseRead } from './reads.js';
import { findInstance, nameDags } from './names.js';
import { unwatch, watch } from './notices.js';
import { type Alarm, instanceAt, type LiveRun } from './live-run.js';
import { attemptsOf } from './state.js';
import { clearPast, failure, finish, reconsider } from './transitions.js';
import type { Node } from './node.js';

/** Alarms are never removed when they cease to matter, only passed over. */
function isSet(alarm: Alarm): boolean {
  if ('call' in alarm) return true;
  const { wakeAt, deadline } = instanceAt(alarm.node, alarm.item);
  return wakeAt === alarm.at || deadline === alarm.at;
}

function nextAlarm({ alarms }: LiveRun): Alarm | undefined {
  while (alarms.peek() && !isSet(alarms.peek()!)) alarms.pop();
  return alarms.peek();
}

const runDeadline = ({ pass }: LiveRun): number => (pass.halt || pass.outcome ? undefined : pass.deadline) ?? Infinity;

/** When the run next needs a `woke` event, if ever. */
export function nextWake(run: LiveRun): number | undefined {
  const at = Math.min(nextAlarm(run)?.at ?? Infinity, runDeadline(run));
  return at === Infinity ? undefined : at;
}

function giveUp(run: LiveRun, node: Node, item: number): void {
  const { spec, policy } = node;
  const other = spec.waitFor ? nameDags(node.record.watch?.dagId ?? spec.waitFor.dag) : 'its check to pass';
  const awaited = spec.kind === 'approval' ? 'approval' : other;
  const what = `timed out after ${formatDuration(policy.timeout ?? 0)} of waiting for ${awaited}`;
  const ending = spec.onTimeout ? ({ state: 'skipped', reason: `it ${what}` } as const) : undefined;
  finish(run, node, item, ending ?? failure('TimeoutError', `It ${what}.`));
}

export function wake(run: LiveRun): void {
  const until = Math.min(run.now, runDeadline(run));
  for (let alarm = nextAlarm(run); alarm && alarm.at <= until; alarm = nextAlarm(run)) {
    run.alarms.pop();
    if ('call' in alarm) run.dueCalls.push(alarm.call);
    else if (instanceAt(alarm.node, alarm.item).deadline === alarm.at) giveUp(run, alarm.node, alarm.item);
    else reconsider(run, alarm.node, alarm.item);
  }
  if (runDeadline(run) <= run.now) halt(run, 'timeout');
}

export function release(run: LiveRun, released: Release): void {
  const { token, failure: reason } = released;
  const ref = run.watches.get(token);
  if (!ref) return;
  const { node, item } = ref;
  const instance = instanceAt(node, item);
  const { kind } = instance.watch!;
  if (reason === undefined && kind !== 'past') return releaseRead(run, node, released);
  unwatch(run, instance, true);
  if (reason !== undefined) finish(run, node, item, failure('RetiredError', reason));
  else clearPast(run, node);
}

export function watchAgain(run: LiveRun, token: string): void {
  const ref = run.watches.get(token);
  if (ref && instanceAt(ref.node, ref.item).watch?.kind === 'cover') watch(run, ref.node, ref.item);
}

/** Why a person cannot approve or reject this task now, if they cannot. */
export function refusalToDecide(run: LiveRun, name: string, attempt?: number): string | undefined {
  const { node, item } = findInstance(run, name);
  const { state, decision, watch: held } = instanceAt(node, item);
  if (node.spec.kind !== 'approval') return `"${name}" is not an approval. To set its state, use \`tempodag mark\`.`;
  const latest = attemptsOf(node.record);
  if (attempt !== undefined && attempt < latest) {
    return `"${name}" has been asked again since attempt ${attempt}, so nothing was changed. Look at attempt ${latest}, and decide again.`;
  }
  if (attempt !== undefined && attempt !== latest) return `"${name}" has no attempt ${attempt}. It has had ${latest}.`;
  if (decision) return `"${name}" was already ${decision.action} by ${decision.by} at ${decision.at}.`;
  if (state === 'waiting' && !held) return undefined;
  return `"${name}" is not waiting for approval: it is ${held ? 'pending' : state}. \`tempodag why\` says more.`;
}

export function applyApproval(run: LiveRun, name: string, decision: Decision): void {
  if (refusalToDecide(run, name)) return;
  const { node, item } = findInstance(run, name);
  const rejection =
    decision.action === 'rejected'
      ? failure('Rejected', `Rejected by ${decision.by}${decision.note ? `: ${decision.note}` : '.'}`)
      : undefined;
  finish(run, node, item, { state: 'success', ...rejection, decision });
}
