// Works out what a rerun or a mark reopens. Nothing here changes the run.
import type { Selection } from '../../protocol/run.js';
import { isUnbegun, withApprovals } from './approvals.js';
import { needsKeys } from './mapping.js';
import { refusedProducers, rewiredProducers } from './moving.js';
import { lookUp } from './names.js';
import { instanceAt, type LiveRun } from './live-run.js';
import { hasEnded, type Instance, isBroken, reallyFailed, WHOLE } from './state.js';
import { readsWhole } from './verdict.js';
import type { InstanceRef, Node } from './node.js';
import type { Part, Parts, Reopening } from './reopening.js';
import { OWN_TASKS, readOfKey, waitsOf } from '../../protocol/reads.js';
import { acceptedBy } from './reading.js';

function include(parts: Parts, node: Node, part: Part | undefined): void {
  const present = parts.get(node);
  if (!part || present === 'all' || (part !== 'all' && part.size === 0)) return;
  parts.set(node, part === 'all' || !node.record.items ? 'all' : new Set([...(present ?? []), ...part]));
}

export function partsOf(refs: InstanceRef[]): Parts {
  const parts: Parts = new Map();
  for (const { node, item } of refs) {
    const part = parts.get(node) ?? new Set<number>();
    parts.set(node, item === WHOLE || part === 'all' ? 'all' : part.add(item));
  }
  return parts;
}

/** What a part of one task means for its neighbour: the same items if only `each` joins them, or else all of it. */
function across(run: LiveRun, part: Part | undefined, source: Node, follower: Node): Part | undefined {
  if (!part) return undefined;
  const paired = follower.sources.includes(source) && !follower.record.outdated && !source.record.outdated;
  if (!paired || readsWhole(run, follower, source)) return 'all';
  return follower.spec.when?.some(({ task }) => run.nodes[task] === source) ? 'all' : part;
}

/** Those of a part's instances that pass the test. */
export function partWhere(node: Node, part: Part | undefined, test: (instance: Instance) => boolean): Part | undefined {
  const { items } = node.record;
  if (!part) return undefined;
  if (!items?.length) return test(node.record) ? 'all' : undefined;
  const chosen = [...(part === 'all' ? items.keys() : part)].filter((item) => test(instanceAt(node, item)));
  return chosen.length > 0 ? new Set(chosen) : undefined;
}

type Follows = (node: Node, part: Part) => Part | undefined;

/** A task that has begun on a list cannot go on once that list is made again. */
const isUnderWay = ({ record }: Node) => !hasEnded(record.state) && (record.items || record.state !== 'pending');

/** The keys of its items were made from the outputs of this source. */
const isNamedBy = (run: LiveRun, { spec, record }: Node, source: Node): boolean =>
  record.keys !== undefined &&
  (spec.each ?? []).some((each) => 'task' in each && run.nodes[each.task] === source && needsKeys(run, each));

/**
 * Spreads `seeds` down the graph, as far as `follows` lets them, and adds `others`, which do not spread.
 * The tasks in `kept` keep their items, and their outputs unless they are `rewritten`.
 * Parents come before their children, so one pass is enough.
 */
function spread(
  run: LiveRun,
  seeds: Parts,
  others: Parts,
  follows: Follows,
  kept: Parts = new Map(),
  rewritten = new Set<Node>(),
): Reopening {
  const below: Parts = new Map(seeds);
  const reopening: Reopening = { parts: new Map(), relisted: new Set(), kept };
  const { parts, relisted } = reopening;
  for (const node of run.nodes) {
    for (const parent of node.parents) {
      const part = across(run, below.get(parent), parent, node);
      include(below, node, part && follows(node, part));
    }
    include(parts, node, below.get(node));
    include(parts, node, others.get(node));
    const { items, outdated } = node.record;
    if (kept.has(node)) continue;
    const changes = (source: Node) =>
      parts.has(source) &&
      (!kept.has(source) || rewritten.has(source)) &&
      (!source.record.items || relisted.has(source) || isNamedBy(run, node, source));
    if (!node.sources.some(changes) && !outdated && !(parts.has(node) && items?.length === 0)) continue;
    relisted.add(node);
    if (parts.has(node) || isUnderWay(node)) parts.set(node, 'all');
    if (below.has(node)) below.set(node, 'all');
  }
  return reopening;
}

function ancestorsOf(run: LiveRun, seeds: Parts): Parts {
  const above: Parts = new Map(seeds);
  for (const node of run.nodes.toReversed()) {
    for (const parent of node.parents) include(above, parent, across(run, above.get(node), parent, node));
  }
  return above;
}

export const instancesNamed = (run: LiveRun, names: string[]): InstanceRef[] =>
  names.flatMap((name) => lookUp(run, name) ?? []);

/** One that workers hand back need not wait out its grace. */
export const isStuck = ({ state, handBacks }: Instance): boolean =>
  isBroken(state) || (handBacks !== undefined && !hasEnded(state));

/** The tasks that made these reads. A wait that a deploy has renamed is new, and stands for the one that made them. */
export function staleTasks(run: LiveRun, reads: string[]): Node[] {
  const [keys, dags] = [new Set(reads), new Set(reads.map((key) => readOfKey(key).dag))];
  return run.nodes.filter((node) => {
    const { spec, record } = node;
    if (record.behind?.sure && keys.has(OWN_TASKS)) return true;
    if (spec.waitFor?.onChange === 'ignore') return false;
    if (isUnbegun(node)) return waitsOf(spec).some(({ dag }) => dags.has(dag));
    return acceptedBy(spec, record).some(({ read }) => keys.has(read));
  });
}

export const reopenedAlone = (run: LiveRun, parts: Parts): Reopening => spread(run, new Map(), parts, () => undefined);

export function reopenedByRerun(run: LiveRun, { tasks, failed, descendants, ancestors, stale }: Selection): Reopening {
  const seeds = partsOf(instancesNamed(run, tasks));
  for (const node of stale ? staleTasks(run, stale) : []) seeds.set(node, 'all');
  for (const node of run.nodes) {
    if (failed) include(seeds, node, partWhere(node, 'all', isStuck));
    else if (tasks.length === 0 && !stale) seeds.set(node, 'all');
  }
  const above = ancestors ? ancestorsOf(run, seeds) : new Map();
  // A repair that failed on its way stops where it would have.
  const stops = ({ record }: Node) => failed && !stale && record.behind?.cause === 'key';
  const follows: Follows = (node, part) => (descendants && !stops(node) ? part : undefined);
  if (failed) for (const node of refusedProducers(run)) seeds.set(node, 'all');
  for (;;) {
    const reopening = spread(run, seeds, above, follows);
    const more = failed ? rewiredProducers(run, reopening.parts).filter((node) => seeds.get(node) !== 'all') : [];
    // A task that a deploy has added runs too.
    if (more.length === 0) return withApprovals(run, reopening, isUnbegun);
    for (const node of more) seeds.set(node, 'all');
  }
}

/** The marked instances themselves, and those below them that ended without running and so must be judged again. */
export function reopenedByMark(run: LiveRun, marked: Parts, as: 'success' | 'failed', rewritten: Set<Node>): Reopening {
  const neverRan = (instance: Instance) =>
    instance.passedOver !== undefined ||
    (as === 'success' && !instance.tried && (instance.state === 'cancelled' || reallyFailed(instance)));
  const follows: Follows = (node, part) => partWhere(node, part, neverRan);
  return withApprovals(run, spread(run, marked, new Map(), follows, marked, rewritten), (node) => rewritten.has(node));
}

/** The teardowns that have begun somewhere below `resumed`, apart from those that are `marked`. */
export function teardownsAfter(run: LiveRun, resumed: Parts, marked: Parts): Reopening {
  const below: Parts = new Map(resumed);
  const teardowns: Parts = new Map();
  const hasBegun = ({ state }: Instance) => state !== 'pending';
  for (const node of run.nodes) {
    for (const parent of node.parents) {
      const part = across(run, below.get(parent), parent, node);
      include(below, node, part);
      if (node.spec.teardown && !marked.has(node)) include(teardowns, node, partWhere(node, part, hasBegun));
    }
  }
  return reopenedAlone(run, teardowns);
}
