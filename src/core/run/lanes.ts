// The instances that are ready to run, in the order in which they are served.
import { DEFAULT_QUEUE } from '../../protocol/names.js';
import { Heap } from './heap.js';
import { instanceAt, type LiveRun } from './live-run.js';
import { WHOLE } from './state.js';
import type { Lane, Node } from './node.js';

export const queueOf = (node: Node): string => node.policy.queue ?? DEFAULT_QUEUE;

/** A mapped task runs as a whole only to have its keys evaluated. */
export const asksForKeys = (node: Node, item: number): boolean => item === WHOLE && node.spec.each !== undefined;

export const poolOf = (run: LiveRun, node: Node, item: number): string | undefined =>
  run.pass.standalone || asksForKeys(node, item) ? undefined : node.policy.pool;

export const isAtMaxParallel = ({ jobs, spec }: Node): boolean => jobs >= (spec.maxParallel ?? Infinity);

export function lineUp(run: LiveRun, node: Node, item: number): void {
  const kind = { queue: queueOf(node), checks: node.spec.kind === 'sensor', pool: poolOf(run, node, item) };
  const external = node.spec.external && (true as const);
  const key = JSON.stringify([kind.queue, kind.checks, kind.pool, external]);
  let lane = run.lanes.get(key);
  if (!lane) {
    lane = { ...kind, external, nodes: new Heap((a, b) => b.policy.priority - a.policy.priority), size: 0 };
    run.lanes.set(key, lane);
  }
  if (node.queued.push(item) === 1) lane.nodes.push(node);
  lane.size++;
  if (lane.pool !== undefined) run.changedPools.add(lane.pool);
}

export function stepBackIn(node: Node | undefined): void {
  if (!node?.steppedOutOf) return;
  node.steppedOutOf.nodes.push(node);
  node.steppedOutOf = undefined;
}

/** Takes the first instance out of the queue. */
export function advance(lane: Lane, node: Node): void {
  lane.size--;
  if (++node.head < node.queued.length) return;
  lane.nodes.pop();
  node.queued = [];
  node.head = 0;
}

export const firstIn = (node: Node): number => node.queued[node.head]!;

/** The task to be served next. Instances that have left the queue since they joined it are dropped here. */
export function frontOf(lane: Lane): Node | undefined {
  for (let node = lane.nodes.peek(); node; node = lane.nodes.peek()) {
    const { state, job, wakeAt } = instanceAt(node, firstIn(node));
    if (state === 'queued' && job === undefined && wakeAt === undefined) return node;
    advance(lane, node);
  }
  return undefined;
}
