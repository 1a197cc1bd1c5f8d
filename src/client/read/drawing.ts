export type DrawFormat = 'text' | 'mermaid' | 'dot';

export interface DrawnNode {
  name: string;
  shape: 'box' | 'round' | 'stack' | 'store';
  notes: string[];
  /** `node` is a position in the drawing's `nodes`. */
  parents: { node: number; label?: string }[];
}

export interface Drawing {
  title: string;
  subtitle?: string;
  nodes: DrawnNode[];
}

export const RENDERERS: Record<DrawFormat, (drawing: Drawing) => string> = { text, mermaid, dot };

const lines = (parts: string[]) => `${parts.join('\n')}\n`;

/** Each node's longest distance from a root. Nodes on or below a cycle keep the depth reached when it was met. */
function stagesOf(nodes: DrawnNode[]): number[] {
  const children: number[][] = nodes.map(() => []);
  for (const [child, { parents }] of nodes.entries()) for (const { node } of parents) children[node]!.push(child);
  const waiting = nodes.map(({ parents }) => parents.length);
  const stages = nodes.map(() => 1);
  const ready = waiting.flatMap((count, node) => (count === 0 ? node : []));
  for (const node of ready) {
    for (const child of children[node]!) {
      stages[child] = Math.max(stages[child]!, stages[node]! + 1);
      if (--waiting[child]! === 0) ready.push(child);
    }
  }
  return stages;
}

const LINE_WIDTH = 100;

/** Numbered stages, each node with its parents. Unlike drawn lines, this stays readable at any size. */
function text({ title, subtitle, nodes }: Drawing): string {
  const stages = stagesOf(nodes);
  const order = [...nodes.keys()].sort((a, b) => stages[a]! - stages[b]!);
  const digits = String(stages[order.at(-1)!]).length;
  const width = Math.min(
    40,
    nodes.reduce((widest, { name }) => Math.max(widest, name.length), 0),
  );
  const output = [subtitle ? `${title}: ${subtitle}` : title, ''];
  for (const [row, position] of order.entries()) {
    const { name, notes, parents } = nodes[position]!;
    const [first, last] = [-1, 1].map((step) => stages[order[row + step]!] !== stages[position]);
    const bracket = first ? (last ? '─' : '┌') : last ? '└' : '│';
    const sources = parents.map(({ node, label }, index) => {
      const source = `${index === 0 ? '← ' : ''}${nodes[node]!.name}${label ? ` (${label})` : ''}`;
      return index < parents.length - 1 ? `${source},` : source;
    });
    let line = `${String(first ? stages[position] : '').padStart(digits)} ${bracket} ${name.padEnd(width)} `;
    for (const [index, word] of [...sources, ...(notes.length > 0 ? [`[${notes.join(', ')}]`] : [])].entries()) {
      if (index > 0 && line.length + word.length >= LINE_WIDTH) {
        output.push(line);
        line = `${' '.repeat(digits)} ${last ? ' ' : '│'} ${' '.repeat(width + 3)}`;
      }
      line += ` ${word}`;
    }
    output.push(line.trimEnd());
  }
  return lines(output);
}

const BRACKETS = { box: ['[', ']'], round: ['([', '])'], stack: ['[[', ']]'], store: ['[(', ')]'] };

/** Nodes go by number, since a name such as `end` is a word of Mermaid's own. */
function mermaid({ nodes }: Drawing): string {
  const escape = (label: string) => label.replace(/["#&<>`*$\\|%\p{Cc}]/gu, (mark) => `#${mark.codePointAt(0)};`);
  return lines([
    'flowchart LR',
    ...nodes.map(({ name, shape, notes }, position) => {
      const [open, close] = BRACKETS[shape];
      return `  n${position}${open}"${labelLines(name, notes).map(escape).join('<br/>')}"${close}`;
    }),
    ...nodes.flatMap(({ parents }, child) =>
      parents.map(({ node, label }) => `  n${node} -->${label ? `|"${escape(label)}"|` : ''} n${child}`),
    ),
  ]);
}

const SHAPES = { box: 'box', round: 'ellipse', stack: 'box3d', store: 'cylinder' };

function dot({ title, nodes }: Drawing): string {
  const quote = (...label: string[]) =>
    `"${label.map((line) => line.replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')).join('\\n')}"`;
  // An asset may have the name of a DAG.
  const ids = nodes.map(({ name, shape }) => quote(shape === 'store' ? `asset ${name}` : name));
  return lines([
    `digraph ${quote(title)} {`,
    '  rankdir=LR;',
    ...nodes.map(
      ({ name, shape, notes }, position) =>
        `  ${ids[position]} [shape=${SHAPES[shape]}, label=${quote(...labelLines(name, notes))}];`,
    ),
    ...nodes.flatMap(({ parents }, child) =>
      parents.map(({ node, label }) => `  ${ids[node]} -> ${ids[child]}${label ? ` [label=${quote(label)}]` : ''};`),
    ),
    '}',
  ]);
}

const labelLines = (name: string, notes: string[]) => (notes.length > 0 ? [name, notes.join(', ')] : [name]);
