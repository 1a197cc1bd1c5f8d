// The chain of tasks that set a pass's length. It is followed item by item, since an item waits only for its own parent.
import { instanceAt, type LiveRun } from './live-run.js';
import type { InstanceRef, Node } from './node.js';
import { hasEnded, historyOf, type Instance, timesOf, WHOLE } from './state.js';
import { pairedSources, readsWhole, ruleOf } from './verdict.js';

/** Under these, a parent that ends while the task is queued has not held it up. */
const STARTS_EARLY = new Set(['one_success', 'one_failed', 'one_done', 'always']);

const at = ({ node, item }: InstanceRef): Instance => instanceAt(node, item);

function* instancesOf(node: Node): Generator<InstanceRef> {
  const { items } = node.record;
  if (!items?.length) yield { node, item: WHOLE };
  else for (const item of items.keys()) yield { node, item };
}

/** The latest try at it in this pass, with its retries. Empty if it was passed over. */
function attemptsIn({ pass }: LiveRun, instance: Instance) {
  if (instance.passedOver) return [];
  const attempts = historyOf(instance).filter(({ endedAt = Infinity }) => endedAt >= timesOf(pass).startedAt);
  return attempts.filter(({ rerun }) => rerun === attempts.at(-1)!.rerun);
}

/** One that is under way is later than any that has ended. A mark that came after the run is no part of its length. */
function endOf({ pass }: LiveRun, { state, endedAt = 0, past }: Instance): number {
  if (!hasEnded(state)) return state === 'pending' ? -Infinity : Infinity;
  const over = timesOf(pass) === pass.ranBefore && endedAt >= pass.startedAt;
  return over ? (past?.at(-1)?.endedAt ?? -Infinity) : endedAt;
}

/** The one that ended last in this pass, by `until`. */
function latest(run: LiveRun, refs: Iterable<InstanceRef>, until: number): InstanceRef | undefined {
  let best: InstanceRef | undefined;
  let bestEnd = timesOf(run.pass).startedAt;
  for (const ref of refs) {
    const end = endOf(run, at(ref));
    if (end >= bestEnd && end <= until) [best, bestEnd] = [ref, end];
  }
  return best;
}

function* parentsOf(run: LiveRun, { node, item }: InstanceRef): Generator<InstanceRef> {
  const paired = item === WHOLE ? [] : pairedSources(node);
  for (const parent of node.parents) {
    if (!paired.includes(parent) || readsWhole(run, node, parent)) yield* instancesOf(parent);
    // A source that was rerun alone may have fewer items now.
    else if (parent.record.items![item]) yield { node: parent, item };
  }
}

function readyAt(run: LiveRun, ref: InstanceRef): number {
  const instance = at(ref);
  const [first] = attemptsIn(run, instance);
  if (!first) return instance.endedAt ?? instance.queuedAt ?? Infinity;
  return (STARTS_EARLY.has(ruleOf(ref.node)) ? undefined : first.startedAt) ?? first.queuedAt ?? Infinity;
}

/** Task ids, parents first. A task that was passed over took no time, so the path leads on to its parents without it. */
export function criticalPath(run: LiveRun): string[] {
  const tookTime = (ref: InstanceRef) => attemptsIn(run, at(ref)).length > 0 || at(ref).state === 'queued';
  const worked = run.nodes.flatMap((node) => [...instancesOf(node)].filter(tookTime));
  const path: string[] = [];
  for (let ref = latest(run, worked, Infinity); ref; ref = latest(run, parentsOf(run, ref), readyAt(run, ref))) {
    if (tookTime(ref)) path.push(ref.node.spec.id);
  }
  return path.reverse();
}
