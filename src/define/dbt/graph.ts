import { type DbtNode, type Manifest, refuse } from './manifest.js';

export interface GraphNode {
  node: DbtNode;
  parents: GraphNode[];
  children: GraphNode[];
}

/** Every node that is enabled, parents first. */
export function graphOf({ nodes, sources, functions, unit_tests }: Manifest): GraphNode[] {
  const byId = new Map<string, GraphNode>();
  // dbt's own order follows the file system's.
  const all = Object.entries({ ...sources, ...functions, ...nodes, ...unit_tests }).sort(([a], [b]) =>
    a < b ? -1 : 1,
  );
  for (const [id, node] of all) if (node.config?.enabled !== false) byId.set(id, { node, parents: [], children: [] });
  for (const child of byId.values()) {
    child.parents = [...new Set(child.node.depends_on?.nodes)].sort().flatMap((id) => byId.get(id) ?? []);
    for (const parent of child.parents) parent.children.push(child);
  }

  const waiting = new Map([...byId.values()].map((one) => [one, one.parents.length]));
  const order = [...byId.values()].filter(({ parents }) => parents.length === 0);
  for (const { children } of order) {
    for (const child of children) if (waiting.set(child, waiting.get(child)! - 1).get(child) === 0) order.push(child);
  }
  if (order.length < byId.size) throw refuse("The dbt project's models form a cycle. `dbt compile` shows where.");
  return order;
}

/** `from`, and all that lies up to `depth` edges away. */
export function reach(from: Iterable<GraphNode>, edges: 'parents' | 'children', depth = Infinity): Set<GraphNode> {
  const found = new Set(from);
  for (let layer = [...found], step = 0; layer.length > 0 && step < depth; step++) {
    layer = layer.flatMap((one) => one[edges]).filter((next) => !found.has(next) && found.add(next));
  }
  return found;
}
