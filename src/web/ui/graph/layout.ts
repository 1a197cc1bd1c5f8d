import { Graph, layout } from '@dagrejs/dagre';

export interface Shape {
  id: string;
  /** Absent for a frame, which takes the size of what lies inside it. */
  size?: { width: number; height: number };
  inside?: string;
}

export interface Link {
  source: string;
  target: string;
  dashed?: boolean;
}

export interface Point {
  x: number;
  y: number;
}

export type Box = Point & { width: number; height: number };

export interface Drawing {
  boxes: Map<string, Box>;
  /** `via` leads a long edge around the nodes in its way. */
  links: (Link & { via: Point[] })[];
}

const GAP = { across: 56, down: 14 };

/** Dagre's time grows much faster than the graph does. */
const DAGRE_MOST = 400;

/** Places shapes from left to right. A large graph gets plain columns, with no frames. */
export function arrange(shapes: Shape[], links: Link[]): Drawing {
  return shapes.length + links.length <= DAGRE_MOST ? withDagre(shapes, links) : inColumns(shapes, links);
}

function withDagre(shapes: Shape[], links: Link[]): Drawing {
  const framed = shapes.some(({ size }) => !size);
  const graph = new Graph({ compound: true });
  // Each frame adds ranks for its borders, and needs room at its top for its name.
  const gaps = framed ? { ranksep: 40, nodesep: GAP.down, edgesep: 36 } : { ranksep: GAP.across, nodesep: GAP.down };
  graph.setGraph({ rankdir: 'LR', ...gaps });
  for (const { id, size } of shapes) graph.setNode(id, { ...size });
  for (const { id, inside } of shapes) if (inside) graph.setParent(id, inside);
  for (const { source, target } of links) graph.setEdge(source, target, {});
  layout(graph);

  const boxOf = (id: string): Box => {
    const { x, y, width, height } = graph.node(id) as Box;
    return { x: x - width / 2, y: y - height / 2, width, height };
  };
  return {
    boxes: new Map(shapes.map(({ id }) => [id, boxOf(id)])),
    links: links.map((link) => ({
      ...link,
      via: (graph.edge(link.source, link.target).points as Point[]).slice(2, -2),
    })),
  };
}

function inColumns(shapes: Shape[], links: Link[]): Drawing {
  const children = new Map(shapes.map(({ id }) => [id, [] as string[]]));
  const unplaced = new Map(shapes.map(({ id }) => [id, 0]));
  for (const { source, target } of links) {
    children.get(source)!.push(target);
    unplaced.set(target, unplaced.get(target)! + 1);
  }

  // Folded groups can form a cycle. It is broken at the shape that is listed first.
  const depths = new Map<string, number>();
  const done = new Set<string>();
  const roots = shapes.filter(({ id }) => unplaced.get(id) === 0);
  for (const first of [...roots, ...shapes]) {
    const ready = [first.id];
    for (const id of ready) {
      if (done.has(id)) continue;
      done.add(id);
      for (const child of children.get(id)!.filter((other) => !done.has(other))) {
        depths.set(child, Math.max(depths.get(child) ?? 0, (depths.get(id) ?? 0) + 1));
        unplaced.set(child, unplaced.get(child)! - 1);
        if (unplaced.get(child) === 0) ready.push(child);
      }
    }
  }

  const pitch = shapes.reduce((widest, { size }) => Math.max(widest, size?.width ?? 0), 0) + 2 * GAP.across;
  const bottoms: number[] = [];
  const boxes = new Map<string, Box>();
  for (const { id, size } of shapes) {
    if (!size) continue;
    const depth = depths.get(id) ?? 0;
    const y = bottoms[depth] ?? 0;
    boxes.set(id, { x: depth * pitch, y, ...size });
    bottoms[depth] = y + size.height + GAP.down;
  }
  return { boxes, links: links.map((link) => ({ ...link, via: [] })) };
}
