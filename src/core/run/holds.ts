// Waits that reach past a task's parents. A partial rerun or a mark can leave an ended task between two that have not.
import { hasEnded } from './state.js';
import type { Node } from './node.js';

/** The tasks that `next` leads to from `first`, going on only through those that `passes`. */
function reach(first: Node, next: (node: Node) => Node[], passes: (node: Node) => boolean): Node[] {
  const found = new Set(next(first).filter(passes).flatMap(next));
  for (const node of found) if (passes(node)) for (const other of next(node)) found.add(other);
  return [...found];
}

/** Fills in each node's `awaited`, `approvals` and `held`. */
export function linkHolds(nodes: Node[]): void {
  const parentsOf = ({ parents }: Node) => parents;
  const childrenOf = ({ children }: Node) => children;
  for (const node of nodes) {
    const { spec, record } = node;
    if ((spec.kind === 'approval' || spec.teardown) && record.state === 'pending') {
      const above = reach(node, parentsOf, (other) => other.record.state !== 'pending');
      node.awaited = above.filter((other) => !hasEnded(other.record.state));
      for (const other of node.awaited) (other.held ??= []).push(node);
    }
    if (spec.kind === 'approval' && record.state !== 'success') {
      const below = reach(node, childrenOf, (other) => other.record.underOldApproval === true);
      node.held = below.filter((other) => !other.spec.teardown);
      for (const other of node.held) (other.approvals ??= []).push(node);
    }
  }
}

/** The tasks further up than its parents that must end before it is judged. */
export const openHolders = ({ awaited = [], approvals = [] }: Node): Node[] =>
  [...awaited, ...approvals].filter(({ record }) => !hasEnded(record.state));
