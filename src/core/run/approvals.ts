// An approval is for the results that were above it when it was given.
import type { LiveRun } from './live-run.js';
import { hasEnded } from './state.js';
import type { Node } from './node.js';
import type { Reopening } from './reopening.js';

const isApproval = ({ spec }: Node): boolean => spec.kind === 'approval';

export const isUnbegun = ({ record }: Node): boolean => record.state === 'pending' && !record.items;

/** The tasks that have one of `seeds` somewhere along `edges`. `nodes` lists the far end of each edge first. */
function beyond(nodes: Node[], edges: 'parents' | 'children', seeds: (node: Node) => boolean): Set<Node> {
  const found = new Set<Node>();
  for (const node of nodes) if (node[edges].some((other) => found.has(other) || seeds(other))) found.add(node);
  return found;
}

/**
 * Adds what a rerun or mark means for approvals. One lapses when a task above it is reopened to run, or `changes`.
 * It is asked again only once a task below it is to run. One that has begun starts again, after the tasks above it.
 */
export function withApprovals(run: LiveRun, reopening: Reopening, changes: (node: Node) => boolean): Reopening {
  if (!run.nodes.some(isApproval)) return reopening;
  const { kept } = reopening;
  const parts = new Map(reopening.parts);
  const isRedone = (node: Node) => parts.has(node) && !kept.has(node);
  const goesOn = (node: Node) => !hasEnded(node.record.state) && kept.get(node) !== 'all';
  const belowChange = beyond(run.nodes, 'parents', (node) => isRedone(node) || changes(node));
  // No answer would stop a teardown.
  const isToRun = (node: Node) => !node.spec.teardown && (isRedone(node) || goesOn(node));
  const aboveWork = beyond(run.nodes.toReversed(), 'children', isToRun);

  const lapsed: Node[] = [];
  for (const node of run.nodes.filter((one) => isApproval(one) && !parts.has(one))) {
    const { state } = node.record;
    if (state !== 'pending' && !hasEnded(state) && belowChange.has(node)) parts.set(node, 'all');
    if (state !== 'success' || !(node.record.lapsed ?? belowChange.has(node))) continue;
    if (aboveWork.has(node)) parts.set(node, 'all');
    else lapsed.push(node);
  }

  const isWithdrawn = (node: Node) => isApproval(node) && node.record.state === 'success' && parts.has(node);
  const staysBegun = (node: Node) => kept.has(node) || (parts.get(node) !== 'all' && !isUnbegun(node));
  const underOldApproval = [...beyond(run.nodes, 'parents', isWithdrawn)].filter(staysBegun);
  return { ...reopening, parts, lapsed, underOldApproval };
}
