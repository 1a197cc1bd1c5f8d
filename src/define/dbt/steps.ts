// Cuts dbt's graph into tasks, in the order that `dbt build` would keep.
import { type GraphNode, reach } from './graph.js';
import { type DbtNode, isBuilt, isTest } from './manifest.js';

/** One call of dbt: a node with its tests, or a test alone. */
export interface Step {
  node: DbtNode;
  tests: DbtNode[];
  after: Set<Step>;
}

/** Asks whether a node has all of some others above it. Sets are bits, since a project can have thousands of nodes. */
function ancestry(graph: GraphNode[]) {
  const nodes = graph.filter(({ node }) => !isTest(node));
  const bits = new Map(nodes.map((one, position) => [one, 1n << BigInt(position)]));
  const above = new Map<GraphNode, bigint>();
  for (const one of nodes) {
    above.set(
      one,
      one.parents.reduce((set, parent) => set | (above.get(parent) ?? 0n) | (bits.get(parent) ?? 0n), 0n),
    );
  }
  return (others: GraphNode[]) => {
    const wanted = others.reduce((set, other) => set | (bits.get(other) ?? 0n), 0n);
    return (one: GraphNode) => ((above.get(one) ?? 0n) & wanted) === wanted;
  };
}

export function stepsOf(graph: GraphNode[], selected: Set<GraphNode>): Step[] {
  const hasAbove = ancestry(graph);
  const steps = new Map<GraphNode, Step>();
  const addStep = (one: GraphNode) => steps.set(one, { node: one.node, tests: [], after: new Set() }).get(one)!;
  for (const one of graph) if (selected.has(one) && isBuilt(one.node)) addStep(one);

  /** The tests that have steps of their own, by the first nodes below all that they test. */
  const guards = new Map<GraphNode, Step[]>();
  for (const test of graph.filter((one) => selected.has(one) && isTest(one.node))) {
    const { parents } = test;
    const built = parents.filter(({ node }) => node.resource_type !== 'source');
    const last = built.find((one) => steps.has(one) && hasAbove(built.filter((other) => other !== one))(one));
    if (last) {
      steps.get(last)!.tests.push(test.node);
      continue;
    }
    const step = addStep(test);
    const isBelow = hasAbove(parents);
    for (const one of reach(parents.slice(0, 1), 'children')) {
      if (isBelow(one) && !one.parents.some(isBelow)) guards.set(one, [...(guards.get(one) ?? []), step]);
    }
  }

  // Edges pass through what has no step: sources, ephemeral models, and nodes that were not selected.
  const passedOn = new Map<GraphNode, Set<Step>>();
  for (const one of graph) {
    const after = new Set([...one.parents.flatMap((parent) => [...passedOn.get(parent)!]), ...(guards.get(one) ?? [])]);
    const step = steps.get(one);
    if (step) step.after = after;
    passedOn.set(one, step ? new Set([step]) : after);
  }
  return [...steps.values()];
}
